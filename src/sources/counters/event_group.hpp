#pragma once

#include <sys/types.h>

#include <span>
#include <vector>

#include "os/descriptor.hpp"
#include "sources/counters/pmu.hpp"

namespace jobcard {

/// When events outnumber counters, the kernel lets groups take turns. This makes up for the turns missed,
/// stretch by stretch. A stretch in which the group never had a turn is held over to the next.
class ScaledCounts {
 public:
  static constexpr std::size_t most_events = 4;
  /// As the kernel gives a group's counts.
  struct Raw {
    std::uint64_t events = 0;
    std::uint64_t enabled_ns = 0;
    std::uint64_t running_ns = 0;
    std::array<std::uint64_t, most_events> values{};
  };

  void advance_to(const Raw& now);

  [[nodiscard]] double count(std::size_t event) const { return counts_.at(event); }
  /// The time that the counts stand for.
  [[nodiscard]] std::int64_t covered_ns() const { return static_cast<std::int64_t>(last_.enabled_ns); }

 private:
  Raw last_;
  std::array<double, most_events> counts_{};
};

struct PerfTarget {
  enum class Kind {
    command,  ///< A process's user code from its next exec, with all threads and children to come.
    thread,   ///< One thread's user code, from now.
    package,  ///< Whatever happens where that CPU is.
  };
  Kind kind;
  int number;  ///< The pid, tid or CPU.
};

/// Whether this process may count nothing at all. It costs one system call.
bool perf_is_forbidden();

/// Events that are counted at the same times, so that their ratios are exact.
class EventGroup {
 public:
  /// A refusal's remedy says what an administrator would change.
  static Result<EventGroup> open(std::span<const PerfEvent> events, PerfTarget target);

  /// Takes on an event that another process has opened; the group's leader comes first.
  void adopt(Descriptor event) { events_.push_back(std::move(event)); }
  [[nodiscard]] const std::vector<Descriptor>& descriptors() const { return events_; }

  /// If that fails, the counts stay as they were.
  bool read();
  [[nodiscard]] const ScaledCounts& counts() const { return counts_; }

 private:
  std::vector<Descriptor> events_;
  ScaledCounts counts_;
};

}  // namespace jobcard
