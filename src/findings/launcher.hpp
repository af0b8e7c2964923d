#pragma once

#include "analysis/summary.hpp"

namespace jobcard {

enum class Launcher : std::uint8_t { none, srun, open_mpi, hydra, torchrun };

/// What started the job's ranks, so that a remedy can be in its syntax.
Launcher launcher_of(const JobSummary& job);

/// The start of a command line for so many ranks.
std::string launch_line(const JobSummary& job, std::int64_t ranks);

/// Whether `#SBATCH` lines apply.
bool is_slurm_job(const JobSummary& job);

}  // namespace jobcard
