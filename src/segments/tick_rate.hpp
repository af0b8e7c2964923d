#pragma once

#include <algorithm>

#include "segments/segment.hpp"

namespace jobcard {

/// Finds the length of a tick of the processor's clock, by comparing it with the kernel's since this was
/// made. It is good to about 50 ns over that time.
class TickRate {
 public:
  [[nodiscard]] double ns_per_tick() const {
    const Moment now = read_both();
    return now.ticks > first_.ticks
               ? static_cast<double>(now.ns - first_.ns) / static_cast<double>(now.ticks - first_.ticks)
               : 1;
  }

 private:
  struct Moment {
    std::int64_t ticks;
    std::int64_t ns;
  };

  /// The tightest of several tries, since any one may be interrupted.
  static Moment read_both() {
    Moment best{};
    std::int64_t best_spread = INT64_MAX;
    for (int attempt = 0; attempt < 3; ++attempt) {
      const std::int64_t before = counter_ticks();
      const std::int64_t ns = clock_ns(CLOCK_MONOTONIC);
      const std::int64_t spread = counter_ticks() - before;
      if (spread < best_spread) best = {before + spread / 2, ns};
      best_spread = std::min(spread, best_spread);
    }
    return best;
  }

  Moment first_ = read_both();
};

}  // namespace jobcard
