#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <span>

#include "os/descriptor.hpp"
#include "segments/segment.hpp"

namespace jobcard {

/// One moment on both clocks that segments use.
struct SegmentMoment {
  std::int64_t counter_ticks = jobcard::counter_ticks();
  std::int64_t monotonic_ns = clock_ns(CLOCK_MONOTONIC);
};

/// Turns one segment's ticks into our time.
struct SegmentClock {
  SegmentMoment now;
  double ns_per_tick;
  bool ticks_are_ns;

  [[nodiscard]] std::int64_t ticks_at(SegmentMoment moment) const {
    return ticks_are_ns ? moment.monotonic_ns : moment.counter_ticks;
  }
  [[nodiscard]] std::int64_t length_ns(std::int64_t ticks) const;
  /// For sums over many threads, which may pass what nanoseconds can hold.
  [[nodiscard]] std::int64_t length_us(double ticks) const;
  [[nodiscard]] std::int64_t monotonic_ns(std::int64_t ticks) const;
};

/// A figure that a process wrote, in a range where sums of many cannot overflow.
inline std::int64_t within_reason(std::int64_t figure) {
  return figure < 0 || figure > (std::int64_t{1} << 52) ? 0 : figure;
}

/// What a process has handed over, mapped for reading. It outlives the process. Anything may stand in it,
/// since a faulty program can write anywhere.
class MappedSegment {
 public:
  /// Nothing unless `memory` is a sealed segment of our version.
  static std::optional<MappedSegment> map(const Descriptor& memory);

  [[nodiscard]] SegmentKind kind() const { return kind_; }
  [[nodiscard]] const SegmentHeader& header() const { return as<SegmentHeader>(); }
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return {start_.get(), start_.get_deleter().bytes};
  }

  /// The layout of its kind, whose size `map` has checked.
  template <class Layout>
  [[nodiscard]] const Layout& as() const {
    return *reinterpret_cast<const Layout*>(start_.get());
  }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* start) const;
  };

  MappedSegment(void* start, std::size_t bytes)
      : start_(static_cast<std::byte*>(start), {bytes}), kind_(header().kind) {}

  std::unique_ptr<std::byte, Unmap> start_;
  SegmentKind kind_;
};

}  // namespace jobcard
