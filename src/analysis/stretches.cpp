#include "analysis/stretches.hpp"

#include <cmath>
#include <utility>

#include "analysis/figure.hpp"

namespace jobcard {
namespace {
constexpr int cell_count = 64;
constexpr std::array counters{&TimelineRecord::cpu_us,      &TimelineRecord::mpi_us,
                              &TimelineRecord::rank_us,     &TimelineRecord::gpu_busy_us,
                              &TimelineRecord::gpu_span_us, &TimelineRecord::storage_wait_us};
}  // namespace

TimelineSum::TimelineSum(std::int64_t length_us)
    : cell_us_(static_cast<double>(length_us) / cell_count), cells_(length_us > 0 ? cell_count : 0) {}

void TimelineSum::add(const std::vector<TimelineRecord>& points, std::int64_t shift_us) {
  auto begin_us = static_cast<double>(shift_us);
  std::array<double, counters.size()> before_us{};
  for (const TimelineRecord& point : points) {
    const double end_us = as_figure(point.time_us).value_or(0) + static_cast<double>(shift_us);
    if (end_us <= begin_us || cells_.empty()) continue;
    std::array<Figure, counters.size()> rates;
    for (std::size_t at = 0; at < counters.size(); ++at) {
      if (const Figure now_us = as_figure(point.*counters[at]))
        rates[at] = (*now_us - std::exchange(before_us[at], *now_us)) / (end_us - begin_us);
    }
    for (auto cell = static_cast<std::size_t>(std::clamp(begin_us / cell_us_, 0.0, double{cell_count}));
         cell < cells_.size(); ++cell) {
      const double from_us = static_cast<double>(cell) * cell_us_;
      if (from_us >= end_us) break;
      const double overlap_us = std::min(end_us, from_us + cell_us_) - std::max(begin_us, from_us);
      for (std::size_t at = 0; at < counters.size(); ++at)
        add_known(cells_[cell].counts[at], product(rates[at], overlap_us));
      cells_[cell].memory_peak_bytes = std::max(cells_[cell].memory_peak_bytes, point.memory_peak_bytes);
    }
    begin_us = end_us;
  }
}

std::vector<TimelineRecord> TimelineSum::points() const {
  std::vector<TimelineRecord> points;
  std::array<double, counters.size()> sums_us{};
  for (const Cell& cell : cells_) {
    TimelineRecord point{
        std::llround(static_cast<double>(points.size() + 1) * cell_us_), {}, cell.memory_peak_bytes};
    for (std::size_t at = 0; at < counters.size(); ++at) {
      sums_us[at] = std::clamp(sums_us[at] + cell.counts[at].value_or(0), 0.0, 1e18);
      if (cell.counts[at]) point.*counters[at] = std::llround(sums_us[at]);
    }
    points.push_back(point);
  }
  return points;
}

}  // namespace jobcard
