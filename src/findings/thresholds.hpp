#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace jobcard {

/// Every number that a rule judges by. thresholds.cpp says what each means.
struct Thresholds {
  double judge_after_s = 60;
  double shortest_run_s = 2;
  double gpu_worth_cores = 16;
  double gib_worth_cores = 0.125;

  // Request

  // Placement
  double shared_cpu_percent = 20;
  double threads_per_cpu = 1.75;
  double coupled_threads_per_cpu = 1.25;
  double other_numa_percent = 25;
  double throttled_percent = 20;
  double neighbour_percent = 25;

  // Parallelism
  double imbalance_percent = 20;
  double communication_percent = 50;
  double thread_imbalance_percent = 25;
  double serial_percent = 30;
  double serial_s = 10;
  double slow_clock_percent = 85;

  // GPU

  // Memory, I/O and energy

  // Hangs
  double hang_s = 60;

  /// Whoever asks to have short runs judged gets every least duration shortened too.
  [[nodiscard]] double least_s(double usual_s) const { return std::min(usual_s, judge_after_s); }
};

struct Threshold {
  std::string_view key;
  double Thresholds::*value;
  std::string_view rules;  ///< Ids, with commas. Empty if it holds for all.
  std::string_view meaning;
};

std::span<const Threshold> all_thresholds();

}  // namespace jobcard
