#pragma once

#include <algorithm>
#include <cstdint>

#include "recording/sample.hpp"

namespace jobcard {

/// When to look next. What a thread does after its last sample is never seen, which matters while a
/// job is young. So until it is eight intervals old it gets samples in between, if they are cheap.
class Pace {
 public:
  explicit Pace(std::int64_t interval_us) : interval_us_(std::min(interval_us, flush_period_us)) {}

  /// `cost_us` is the CPU time that `sample` took, and `age_us` the job's age after it.
  void plan_after(const Sample& sample, std::int64_t cost_us, std::int64_t age_us);
  /// Something new is starting, and counts as young.
  void restart(std::int64_t age_us) {
    young_since_us_ = age_us;
    due_us_ = age_us + shortest_gap_us;
  }
  [[nodiscard]] std::int64_t due_us() const { return due_us_; }

 private:
  static constexpr std::int64_t shortest_gap_us = 20 * millisecond_us;

  std::int64_t interval_us_;
  std::int64_t due_us_ = shortest_gap_us;
  std::int64_t young_since_us_ = 0;
  std::int64_t spent_us_ = 0;
};

}  // namespace jobcard
