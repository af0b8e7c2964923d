#pragma once

#include <array>
#include <vector>

#include "model/records.hpp"

namespace jobcard {

/// Lays timelines over one another, on equal stretches: times add up, and memory keeps its peak.
class TimelineSum {
 public:
  explicit TimelineSum(std::int64_t length_us);

  /// `shift_us` is added to the points' times. What then lies outside the length is cut off.
  void add(const std::vector<TimelineRecord>& points, std::int64_t shift_us);
  [[nodiscard]] std::vector<TimelineRecord> points() const;

 private:
  struct Cell {
    std::array<std::optional<double>, 6> counts;
    Reading memory_peak_bytes;
  };
  double cell_us_;
  std::vector<Cell> cells_;
};

}  // namespace jobcard
