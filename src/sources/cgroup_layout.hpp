#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sources/mounts.hpp"

namespace jobcard {

/// Where a process sits in the hierarchy of one controller.
struct CgroupPlace {
  bool unified = false;  ///< cgroup v2.
  /// From the process's own group up to the top of the mount. Never empty.
  std::vector<std::string> folders;
  /// The Slurm job's group, if one of `folders` is that.
  std::optional<std::string> slurm_job;
  /// And the step's, just below it.
  std::string slurm_step{};

  /// The group that would be the job's alone, if any is.
  [[nodiscard]] const std::string& job_folder() const { return slurm_job ? *slurm_job : folders.front(); }
};

CgroupPlace place_under(const Mount& mount, std::string_view relative_path, bool unified);

/// `controller` has its v1 name: memory, cpu or cpuacct. Where v1 has it, v2 cannot.
Result<CgroupPlace> find_cgroup(const SystemRoot& root, const std::vector<Mount>& mounts,
                                std::string_view controller, const std::string& process = "self");

/// Calls `visit` on a group and on every group below it, until it returns false. True if none did.
bool all_cgroups_under(const SystemRoot& root, const std::string& folder,
                       const std::function<bool(const std::string&)>& visit);

}  // namespace jobcard
