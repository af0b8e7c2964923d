#pragma once
// The cards that are printed inside a job.  They never ask Slurm's accounting.

#include "analysis/summary.hpp"
#include "scheduler/job_environment.hpp"

namespace jobcard {

/// `folder` is that of the job's first component.
std::string folder_of_component(const JobEnvironment& job, const JobComponent& component,
                                const std::string& folder);

/// From the job's collectors, once every node has saved the selection, or the job's end if there is
/// none. `folder` is that of the job's first component.
Result<JobSummary> summarise_own_job(const JobEnvironment& job, const std::string& folder,
                                     const std::optional<Selection>& selection,
                                     std::optional<int> wait_status, std::int64_t nodes = 0);

/// From the collectors of one launch, once those on other nodes have ended too. `own` is this node's.
JobSummary summarise_own_launch(Recording own, const std::string& folder);

}  // namespace jobcard
