#pragma once

#include <limits>
#include <vector>

#include "analysis/figure.hpp"

namespace jobcard {

inline constexpr float no_value = std::numeric_limits<float>::quiet_NaN();

/// The mean and the extremes of what fell into it.
struct Cell {
  double sum = 0;
  double weight = 0;
  double least = std::numeric_limits<double>::max();
  double most = std::numeric_limits<double>::lowest();

  void add(double mean, double low, double high, double more_weight) {
    sum += mean * more_weight;
    weight += more_weight;
    least = std::min(least, low);
    most = std::max(most, high);
  }
  [[nodiscard]] bool known() const { return weight > 0; }
  [[nodiscard]] double mean() const { return sum / weight; }
};

/// A value from one moment to another.
struct Stretch {
  double from_s;
  double to_s;
  double mean;
  double least;
  double most;
};

struct TimeGrid {
  double cell_s = 1;
  std::size_t cells = 0;

  /// Sizes `row` if it is empty.
  void add(std::vector<Cell>& row, const Stretch& stretch) const {
    // Samples come a little after the tick, which must not smear a peak into the next cell.
    const double least_overlap_s = std::min(cell_s, stretch.to_s - stretch.from_s) / 10;
    const double first = std::clamp(stretch.from_s / cell_s, 0.0, static_cast<double>(cells));
    for (auto at = static_cast<std::size_t>(first); at < cells; ++at) {
      const double begin_s = static_cast<double>(at) * cell_s;
      if (begin_s >= stretch.to_s) return;
      const double overlap_s = std::min(stretch.to_s, begin_s + cell_s) - std::max(stretch.from_s, begin_s);
      if (overlap_s <= least_overlap_s) continue;
      row.resize(cells);
      row[at].add(stretch.mean, stretch.least, stretch.most, overlap_s);
    }
  }
};

}  // namespace jobcard
