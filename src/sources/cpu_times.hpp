#pragma once

#include <string_view>
#include <vector>

#include "model/records.hpp"

namespace jobcard {

/// /proc/stat.
struct CpuTimes {
  std::vector<CpuRecord> cpus;  ///< The online ones, with their number and times since boot.
  Reading forks;                ///< Processes and threads created since boot.
};

CpuTimes parse_cpu_times(std::string_view text);

}  // namespace jobcard
