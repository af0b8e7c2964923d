#pragma once

#include <sys/types.h>

#include <string>

#include "model/records.hpp"

namespace jobcard {

/// Where the collector of a whole job runs.
enum class Seat : std::uint8_t {
  own_step,     ///< Or a login through ssh.
  shared_step,  ///< Beside the job's tasks.
  extern_step,  ///< Which gets SIGTERM however the job ends.
};

struct CollectorPlan {
  RunRecord run;
  std::string recording_path{};
  std::string hardware_root{};
  std::int64_t start_monotonic_us = 0;
  std::int64_t ranks_on_node = 1;
  pid_t launcher = 0;          ///< 0 unless the wrappers are ranks.
  std::string whole_job_id{};  ///< Slurm's raw id, if a whole job is recorded and not commands.
  bool counters = true;
  Seat seat = Seat::own_step;
};

}  // namespace jobcard
