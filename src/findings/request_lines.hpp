#pragma once

#include <string>
#include <vector>

#include "findings/sizing.hpp"

namespace jobcard {

/// `#SBATCH` lines in the job's own terms, and a comment on the options that they cannot stand beside.
/// Outside Slurm, the options of `jobcard run`.
std::vector<std::string> request_lines(const Demand& demand, const Resizing& resizing);

/// Whether the line for memory is right only together with the new number of CPUs or GPUs.
bool memory_follows_layout(const Demand& demand);

/// In Slurm's syntax: 00:10:00, 2-00:00:00.
std::string time_request(std::int64_t seconds);

}  // namespace jobcard
