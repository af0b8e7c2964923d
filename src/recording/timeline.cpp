#include "recording/timeline.hpp"

#include <algorithm>
#include <utility>

namespace jobcard {

void Timeline::add(const TimelineRecord& point) {
  constexpr std::size_t most_points = 64;
  merge_in(point);
  while (points_.size() > most_points) {
    stretch_us_ *= 2;
    for (const TimelineRecord& earlier : std::exchange(points_, {})) merge_in(earlier);
  }
}

void Timeline::merge_in(const TimelineRecord& point) {
  if (points_.empty() ||
      points_.back().time_us.value_or(0) / stretch_us_ != point.time_us.value_or(0) / stretch_us_) {
    points_.push_back(point);
    return;
  }
  const Reading peak = std::max(points_.back().memory_peak_bytes, point.memory_peak_bytes);
  points_.back() = point;
  points_.back().memory_peak_bytes = peak;
}

}  // namespace jobcard
