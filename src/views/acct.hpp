#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "analysis/acct.hpp"

namespace jobcard {

/// By their names in the CSV, which are those in the site's database too.
inline constexpr auto acct_meter_figures =
    std::to_array<std::pair<std::string_view, Figure MeterSummary::*>>({
        {"clock_ghz", &MeterSummary::clock_ghz},
        {"base_clock_ghz", &MeterSummary::base_clock_ghz},
        {"uncore_clock_ghz", &MeterSummary::uncore_clock_ghz},
        {"node_power_w", &MeterSummary::node_power_w},
        {"node_joules", &MeterSummary::node_joules},
        {"memory_gb_per_s", &MeterSummary::memory_gb_per_s},
        {"memory_bytes_per_instruction", &MeterSummary::memory_bytes_per_instruction},
        {"cycles_per_instruction", &MeterSummary::cycles_per_instruction},
        {"gflops_per_w", &MeterSummary::gflops_per_w},
        {"all_gpu_power_w", &MeterSummary::all_gpu_power_w},
        {"used_gpu_power_w", &MeterSummary::used_gpu_power_w},
        {"gpu_clock_ghz", &MeterSummary::gpu_clock_ghz},
        {"gpu_percent", &MeterSummary::gpu_percent},
        {"gpu_memory_activity_percent", &MeterSummary::gpu_memory_activity_percent},
        {"iteration_s", &MeterSummary::iteration_s},
    });

/// The table of `jobcard acct`, or its CSV, written as the rows come.
class AcctView {
 public:
  AcctView(AcctRows rows, bool as_csv, std::function<void(std::string_view)> write);

  void add(const AcctJob& job, const AcctRow& row);
  void finish();

 private:
  void flush();

  AcctRows rows_;
  bool as_csv_;
  std::function<void(std::string_view)> write_;
  std::size_t count_ = 0;
  std::string text_;
  std::vector<std::vector<std::string>> waiting_;  ///< Columns are as wide as the rows so far need.
  std::vector<bool> is_left_aligned_;
  std::vector<std::size_t> widths_;
};

}  // namespace jobcard
