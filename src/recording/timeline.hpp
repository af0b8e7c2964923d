#pragma once

#include <vector>

#include "model/records.hpp"

namespace jobcard {

/// The whole run in a bounded number of stretches, for sparklines. Merging them keeps peaks.
class Timeline {
 public:
  void add(const TimelineRecord& point);
  [[nodiscard]] const std::vector<TimelineRecord>& points() const { return points_; }

 private:
  void merge_in(const TimelineRecord& point);

  std::vector<TimelineRecord> points_;
  std::int64_t stretch_us_ = 10 * millisecond_us;
};

}  // namespace jobcard
