#pragma once
// What only the controller knows of the jobs that run on a node.

#include <map>

#include "model/cpu_set.hpp"
#include "scheduler/accounting.hpp"

namespace jobcard {

struct NodeJob {
  AccountingRow row;  ///< Its id, user, cluster, start and allocation.
  std::string account;
  bool has_gpus_per_node = false;  ///< So all of its nodes have equally many.
};

/// One call of squeue. The keys are job numbers or SLUIDs. Jobs that Slurm does not show are left out.
Result<std::map<std::string, NodeJob>> ask_node_jobs(const std::vector<std::string>& keys,
                                                     std::int64_t patience_us);

/// Slurm's indexes of the job's GPUs on one node, from one call of scontrol. Empty if it does not tell.
Result<CpuSet> ask_gpu_indexes(const AccountingRow& job, std::string_view node, std::int64_t patience_us);

}  // namespace jobcard
