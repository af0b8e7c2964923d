#pragma once
// What can be drawn over time.

#include <span>
#include <string_view>

#include "analysis/summary.hpp"

namespace jobcard {

enum class Quantity : std::uint8_t { percent, bytes, bytes_per_s, plain };

/// What a row of a series is read against.
struct RowContext {
  double length_s;
  double cpus;  ///< Those that the job asked for or had on the node.
};

struct MeterRow {
  const MeterRecord& counted;
  MeterSummary figures;
};

/// It has one of the readers. Counters in their records count from the row before.
struct Measure {
  std::string_view id;
  std::string_view title;
  Quantity quantity;
  std::string_view unit{};  ///< Of a plain quantity.
  bool is_main = false;
  Figure (*of_job)(const JobRecord&, RowContext) = nullptr;
  Figure (*of_node)(const NodeRecord&, RowContext) = nullptr;
  Figure (*of_gpu)(const GpuRecord&, RowContext) = nullptr;
  Figure (*of_meters)(const MeterRow&, RowContext) = nullptr;
};

std::span<const Measure> all_measures();

}  // namespace jobcard
