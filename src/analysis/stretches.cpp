#include "analysis/stretches.hpp"

#include <cmath>

#include "analysis/figure.hpp"

namespace jobcard {
namespace {
constexpr int cell_count = 64;
}

TimelineSum::TimelineSum(std::int64_t length_us)
    : cell_us_(static_cast<double>(length_us) / cell_count), cells_(length_us > 0 ? cell_count : 0) {}

void TimelineSum::add(const std::vector<TimelineRecord>& points, std::int64_t shift_us) {
  auto begin_us = static_cast<double>(shift_us);
  double cpu_before_us = 0;
  for (const TimelineRecord& point : points) {
    const double end_us = as_figure(point.time_us).value_or(0) + static_cast<double>(shift_us);
    if (end_us <= begin_us || cells_.empty()) continue;
    const Figure busy_cpus =
        point.cpu_us ? Figure((static_cast<double>(*point.cpu_us) - cpu_before_us) / (end_us - begin_us))
                     : std::nullopt;
    for (auto cell = static_cast<std::size_t>(std::clamp(begin_us / cell_us_, 0.0, double{cell_count}));
         cell < cells_.size(); ++cell) {
      const double from_us = static_cast<double>(cell) * cell_us_;
      if (from_us >= end_us) break;
      add_known(cells_[cell].cpu_us,
                product(busy_cpus, std::min(end_us, from_us + cell_us_) - std::max(begin_us, from_us)));
      cells_[cell].memory_peak_bytes = std::max(cells_[cell].memory_peak_bytes, point.memory_peak_bytes);
    }
    begin_us = end_us;
    cpu_before_us = as_figure(point.cpu_us).value_or(cpu_before_us);
  }
}

std::vector<TimelineRecord> TimelineSum::points() const {
  std::vector<TimelineRecord> points;
  double cpu_us = 0;
  for (const Cell& cell : cells_) {
    cpu_us = std::clamp(cpu_us + cell.cpu_us.value_or(0), 0.0, 1e18);
    points.push_back({std::llround(static_cast<double>(points.size() + 1) * cell_us_),
                      cell.cpu_us ? Reading(std::llround(cpu_us)) : std::nullopt, cell.memory_peak_bytes});
  }
  return points;
}

}  // namespace jobcard
