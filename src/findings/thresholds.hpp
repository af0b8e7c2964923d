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
  double idle_cores_percent = 60;
  double fed_gpu_percent = 70;
  double memory_unused_percent = 50;
  double least_unused_mib = 256;
  double default_gib_per_cpu = 4;
  double memory_headroom_percent = 20;
  double time_unused_percent = 40;
  double least_unused_minutes = 10;
  double time_headroom_percent = 50;
  double longest_hours = 0;
  double doubling_speedup = 1.7;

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
  double idle_gpu_percent = 1;
  double seldom_busy_gpu_percent = 10;
  double hollow_gpu_multiprocessor_percent = 3;
  double hollow_gpu_power_percent = 30;
  double starved_gpu_percent = 40;
  double saturated_loader_percent = 85;
  double full_gpu_memory_percent = 95;
  double reserved_gpu_memory_percent = 98;
  double throttled_gpu_percent = 20;

  // Memory, I/O and energy
  double least_growth_s = 30;
  double memory_growth_percent = 10;
  double growth_horizon_runs = 4;
  double paging_percent = 15;
  double io_bound_percent = 30;
  double small_io_percent = 25;
  double least_io_loss_s = 3;
  double memory_bound_cycles = 2.5;
  double memory_bound_bytes = 1;
  double memory_bound_spin_percent = 20;

  // Hangs
  double hang_s = 60;

  /// Whoever asks to have short runs judged gets every least duration shortened too.
  [[nodiscard]] double least_s(double usual_s) const { return std::min(usual_s, judge_after_s); }
};

struct Threshold {
  std::string_view key;
  double Thresholds::* value;
  std::string_view rules;  ///< Ids, with commas. Empty if it holds for all.
  std::string_view meaning;
};

std::span<const Threshold> all_thresholds();

}  // namespace jobcard
