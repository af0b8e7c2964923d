#pragma once

#include <sys/types.h>

#include <string>

#include "model/records.hpp"

namespace jobcard {

struct CollectorPlan {
  RunRecord run;
  std::string recording_path{};
  std::string hardware_root{};
  std::int64_t start_monotonic_us = 0;
  std::int64_t ranks_on_node = 1;
  pid_t launcher = 0;          ///< 0 unless the wrappers are ranks.
  std::string whole_job_id{};  ///< Slurm's raw id, if a whole job is recorded and not commands.
  bool counters = true;
};

}  // namespace jobcard
