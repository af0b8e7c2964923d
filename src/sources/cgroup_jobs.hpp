#pragma once
// All of Slurm's jobs on a node, seen from outside through their cgroups.

#include <memory>
#include <mutex>

#include "model/records.hpp"
#include "sources/cgroup_usage.hpp"

namespace jobcard {

struct JobGroup {
  std::string key;  ///< The job's number, or from Slurm 26.05 its SLUID.
  Reading uid;      ///< Only v1 tells.
  const Mount* mount = nullptr;
  std::string path;  ///< Under that.
};

/// It looks only in folders that are root's, so no user can add a job. The result points into `mounts`.
std::vector<JobGroup> list_job_groups(const SystemRoot& root, const std::vector<Mount>& mounts);

/// One job's figures. Copies share their open files, and any thread may call `read`.
class JobGroupReader {
 public:
  JobGroupReader(SystemRoot root, const std::vector<Mount>& mounts, const JobGroup& group);

  /// Slurm leaves empty groups behind now and then.
  [[nodiscard]] bool has_processes() const;
  void read_limits();
  void read_kills();
  [[nodiscard]] bool knows_kills() const { return kills_.has_value(); }

  /// CPU time, memory and throttling as they are now, and the kills as last read. Nothing if it is gone.
  [[nodiscard]] std::optional<JobRecord> read() const;
  [[nodiscard]] Reading memory_limit_bytes() const { return memory_limit_bytes_; }
  [[nodiscard]] Reading quota_millicpus() const { return quota_ ? Reading(quota_->millicpus) : std::nullopt; }

 private:
  /// Opening them would be half the cost of a reading.
  struct OpenFiles {
    std::mutex mutex;
    KernelFile cpu_time, memory;
  };

  std::shared_ptr<OpenFiles> files_ = std::make_shared<OpenFiles>();
  SystemRoot root_;
  std::string folder_;
  std::optional<CgroupPlace> memory_, cpu_time_, cpu_quota_;
  Reading memory_limit_bytes_;
  std::optional<CpuQuota> quota_;
  Reading kills_;
};

}  // namespace jobcard
