#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "model/catalogue.hpp"
#include "model/snapshot.hpp"

namespace jobcard {

/// Reduces the samples of one entity to one row, as the catalogue says.
template <class Record>
class Window {
  static constexpr auto& metrics = Catalogue<Record>::metrics;
  static constexpr auto is_level = [](const Metric<Record>& metric) {
    return metric.over_time == Reduce::level;
  };

 public:
  static constexpr auto level_count =
      static_cast<std::size_t>(std::count_if(metrics.begin(), metrics.end(), is_level));

  /// `weight` is how long the sample stands for.
  void add(const Record& sample, double weight) {
    latest_ = sample;
    ++samples_;
    auto level = levels_.begin();
    for (const auto member : level_members) {
      if (const Reading& value = sample.*member) level->add(*value, weight);
      ++level;
    }
  }

  [[nodiscard]] int samples() const { return samples_; }
  [[nodiscard]] const Record& latest() const { return latest_; }

  [[nodiscard]] Spread<Record> spread() const {
    Spread<Record> result{latest_, latest_, latest_};
    auto level = levels_.begin();
    for (const auto member : level_members) {
      if (level->total_weight > 0) {
        result.minimum.*member = level->minimum;
        result.mean.*member = std::llround(level->weighted_sum / level->total_weight);
        result.maximum.*member = level->maximum;
      }
      ++level;
    }
    return result;
  }

 private:
  static constexpr auto level_members = [] {
    std::array<Reading Record::*, level_count> members{};
    auto next = members.begin();
    for (const Metric<Record>& metric : metrics) {
      if (is_level(metric)) *next++ = metric.number;
    }
    return members;
  }();

  struct Level {
    std::int64_t minimum = INT64_MAX;
    std::int64_t maximum = INT64_MIN;
    double weighted_sum = 0;
    double total_weight = 0;

    void add(std::int64_t value, double weight) {
      minimum = std::min(minimum, value);
      maximum = std::max(maximum, value);
      weighted_sum += static_cast<double>(value) * weight;
      total_weight += weight;
    }
  };

  Record latest_;
  std::array<Level, level_count> levels_{};
  int samples_ = 0;
};

}  // namespace jobcard
