#pragma once
// Getting a job's stacks: from its nodes, or from where they were stored.

#include <string>

#include "model/stack_listing.hpp"

namespace jobcard {

/// Of the processes that a collector on this node follows. An empty `step` means all, as below.
Result<StackListing> take_stacks_here(const std::string& run_id, const std::string& step);

/// Of a running Slurm job, through a short step on all its nodes. `folder` may hold its recordings.
/// Nothing if Slurm does not list it as running.
Result<std::optional<StackListing>> take_stacks_of_job(const std::string& job_id, const std::string& step,
                                                       const std::string& folder,
                                                       std::int64_t slurm_patience_us);

Failure store_stacks(const StackListing& listing, const std::string& folder, const std::string& run_id);

struct StacksQuestion {
  std::string target;  ///< As for a report.
  std::string store;
  std::int64_t slurm_patience_us;
  bool only_stored;
};

struct FoundStacks {
  std::string id;
  StackListing listing;
  bool were_stored = false;
};

Result<FoundStacks> find_stacks(const StacksQuestion& question);

}  // namespace jobcard
