#pragma once

#include <span>

#include "collector/job_cgroup.hpp"
#include "collector/job_memory.hpp"
#include "collector/node_sampler.hpp"
#include "collector/process_tree.hpp"

namespace jobcard {

/// Puts the node, the process tree and the cgroup together into one Sample.
class JobSampler {
 public:
  /// Keeps the CPUs and limits in `run`, and `gaps`, up to date. `launcher` is 0 unless the wrappers
  /// are ranks.
  JobSampler(const Roots& roots, RunRecord& run, std::vector<GapRecord>& gaps,
             std::int64_t start_since_boot_us, pid_t launcher);

  const Sample& sample(std::int64_t time_us, std::span<const TreeRoot> roots, bool last);
  void sample_zombie(std::int64_t time_us, pid_t pid);

  /// Adds to the CPUs that the job counts as having.
  void allow(const CpuSet& cpus);

  [[nodiscard]] std::int64_t living_processes() const;

 private:
  void clear_last_sample();
  [[nodiscard]] bool belongs(pid_t pid, bool in_slurm_job, std::span<const TreeRoot> roots) const;
  void sample_cpu(const JobCgroup::Figures& cgroup, std::span<const TreeRoot> roots);
  void note_new_affinities();

  RunRecord& run_;
  std::vector<GapRecord>& gaps_;
  std::vector<Mount> mounts_;
  JobCgroup cgroup_;
  NodeSampler node_;
  JobMemory memory_;
  ProcessTree tree_;
  Look look_;
  pid_t launcher_;
  CpuSet available_;
  bool sample_was_handed_out_ = false;
  bool cgroup_gap_noted_ = false;
  std::int64_t last_time_us_ = 0;
  std::int64_t cpu_us_ = 0;
  std::int64_t paced_cpu_us_ = 0;
};

}  // namespace jobcard
