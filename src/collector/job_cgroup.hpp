#pragma once

#include <functional>
#include <optional>

#include "model/records.hpp"
#include "sources/cgroup_usage.hpp"
#include "sources/task_files.hpp"

namespace jobcard {

/// The cgroups that the job runs in. Their limits always apply. Their usage is the job's only while
/// nothing else lives there; once something does, it is not read again.
class JobCgroup {
 public:
  /// Whether a process in the group is part of the job. In a Slurm job's group more is.
  using Belongs = std::function<bool(pid_t pid, bool in_slurm_job)>;

  struct Figures {
    Reading cpu_us;                    ///< Since this object was made, as are the last two.
    std::optional<double> user_share;  ///< For a whole job, whose earlier processes we never saw.
    std::optional<CgroupMemory> memory;
    Reading throttled_us;
    Reading oom_kills;
  };

  JobCgroup(const SystemRoot& root, const std::vector<Mount>& mounts, const std::string& process = "self");

  /// For a whole Slurm job: counts from when its groups were made, and lets everything in them belong.
  void take_whole_job();

  /// Kills are looked for only if `count_kills`; otherwise the last count stands.
  Figures read(const Belongs& belongs, bool count_kills);

  [[nodiscard]] Reading memory_limit_bytes() const;
  [[nodiscard]] Reading cpu_quota_millicpus() const {
    return quota_ ? Reading(quota_->millicpus) : std::nullopt;
  }

  /// Why memory or CPU time is not read from the cgroup; empty while it is.
  [[nodiscard]] const Failure& memory_failure() const { return memory_failure_; }
  [[nodiscard]] const Failure& cpu_failure() const { return cpu_failure_; }

 private:
  [[nodiscard]] Failure check_alone(const CgroupPlace& place, const Belongs& belongs) const;

  const SystemRoot& root_;
  Result<CgroupPlace> memory_place_;
  Result<CgroupPlace> cpu_place_;
  std::optional<CgroupMemoryFiles> memory_files_;
  std::optional<CpuQuota> quota_;
  Failure memory_failure_;
  Failure cpu_failure_;
  bool whole_job_ = false;
  std::int64_t cpu_at_start_us_ = 0;
  Reading throttled_at_start_us_;
  Reading kills_at_start_;
  Reading kills_;
};

}  // namespace jobcard
