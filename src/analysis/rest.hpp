#pragma once
// Slurm kills the plugin's collectors in the extern step without warning, so their files have no ending.
// Instead they note when no step runs on their node: if the job then ends, nothing is missing.

#include "analysis/summary.hpp"

namespace jobcard {

inline bool is_at_rest(const RunRecord& run) {
  return run.joined_us && !run.end_us && run.processes_left == 0;
}

/// If the job has ended, gives an ending to the files that were at rest shortly before, or that
/// Slurm terminated together with its script.
void end_files_with_the_job(Evidence& evidence);

}  // namespace jobcard
