#pragma once
// What all segments share. A segment is a sealed memfd that a process counts into and a collector reads.

#include <atomic>
#include <cstdint>
#include <ctime>

namespace jobcard {

/// The abstract sockets of the collectors that want segments, separated by colons.
inline constexpr const char* collectors_variable = "JOBCARD_COLLECTORS";
/// How the probe's path in LD_PRELOAD ends.
inline constexpr const char* probe_path_end = "/libjobcard-probe.so";

/// Raise it with any change of layout: a program may carry the annotation library of another release.
inline constexpr std::uint32_t segment_version = 2;

enum class SegmentKind : std::uint32_t { threads = 1, mpi = 2, regions = 3 };

/// A value with one writer at a time. It costs what a plain one does.
template <class Value>
class Shared {
 public:
  [[nodiscard]] Value get() const { return value_.load(std::memory_order_relaxed); }
  void set(Value value) { value_.store(value, std::memory_order_relaxed); }
  void add(Value more) { set(get() + more); }
  /// Whoever acquires this value sees all that was written before it was published.
  void publish(Value value) { value_.store(value, std::memory_order_release); }
  [[nodiscard]] Value acquire() const { return value_.load(std::memory_order_acquire); }

 private:
  std::atomic<Value> value_;
};

inline std::int64_t clock_ns(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

/// The processor's own clock, at half the price of the kernel's. Readers find its rate.
inline std::int64_t counter_ticks() {
#ifdef __x86_64__
  return static_cast<std::int64_t>(__builtin_ia32_rdtsc());
#elifdef __aarch64__
  std::int64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return clock_ns(CLOCK_MONOTONIC);
#endif
}

inline std::int64_t read_ticks(bool ticks_are_ns) {
  return __builtin_expect(static_cast<long>(ticks_are_ns), 0) != 0 ? clock_ns(CLOCK_MONOTONIC)
                                                                   : counter_ticks();
}

/// The first member of every segment.
struct SegmentHeader {
  std::uint32_t version;
  SegmentKind kind;
  std::int32_t pid;            ///< As the process sees it, which may be in a namespace.
  std::int32_t slurm_step;     ///< -1 outside a numbered step.
  std::uint32_t ticks_are_ns;  ///< Where the processor's clock is unsteady.
  std::int64_t created_ticks;
  Shared<std::int64_t> exited_ticks;  ///< 0 unless the process went through `exit`.
};

}  // namespace jobcard
