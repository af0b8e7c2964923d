#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "collector/process_tree.hpp"
#include "sources/cgroup_layout.hpp"

namespace jobcard {

/// Finds the processes of a whole Slurm job on this node: from the job's cgroup, or where there is
/// none or we have yet to find it, from the variables that Slurm gave them.
class JobFinder {
 public:
  JobFinder(const SystemRoot& root, const std::vector<Mount>& mounts, std::string raw_job_id);

  /// Those that are not in `tree` and whose parent is not in the job.
  std::vector<TopProcess> find(const Look& look, const ProcessTree& tree);

  /// A process in the job's cgroups, "self" included, once there is one.
  [[nodiscard]] const std::optional<std::string>& guide() const { return guide_; }
  /// The job's cgroup was there and is gone.
  [[nodiscard]] bool job_is_over() const { return job_folder_ && !root_.has(*job_folder_); }

 private:
  using Members = std::unordered_map<pid_t, std::string>;

  void try_guide(const std::string& process);
  [[nodiscard]] bool is_ours(pid_t pid) const;
  [[nodiscard]] Members list_cgroup(const ProcessTree& tree) const;
  Members list_by_environment(const ProcessTree& tree);

  const SystemRoot& root_;
  const std::vector<Mount>& mounts_;
  std::string raw_job_id_;
  std::optional<std::string> guide_;
  std::optional<std::string> job_folder_;
  std::unordered_map<pid_t, int> times_passed_over_;
  std::int64_t forks_when_listed_ = -1;
  int lists_since_fork_ = 0;
};

}  // namespace jobcard
