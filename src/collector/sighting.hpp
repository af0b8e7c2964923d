#pragma once

#include <algorithm>

#include "collector/segment_inbox.hpp"

namespace jobcard {

/// A segment at one look.
struct Sighting {
  const HandedSegment& handed;
  SegmentClock clock;
  std::int64_t run_start_ns;  ///< On the monotonic clock.

  /// Now, or when its process ended.
  [[nodiscard]] std::int64_t until_ticks() const {
    const std::int64_t exited_ticks = handed.segment.header().exited_ticks.acquire();
    return exited_ticks != 0 ? exited_ticks : clock.ticks_at(handed.last_alive);
  }
  [[nodiscard]] std::int64_t until_ns() const { return clock.monotonic_ns(until_ticks()); }
  [[nodiscard]] std::int64_t since_start_us(std::int64_t monotonic_ns) const {
    return std::max<std::int64_t>(monotonic_ns - run_start_ns, 0) / 1000;
  }
  [[nodiscard]] std::int64_t time_us(std::int64_t ticks) const {
    return since_start_us(clock.monotonic_ns(ticks));
  }
};

}  // namespace jobcard
