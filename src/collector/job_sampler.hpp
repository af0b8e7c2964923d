#pragma once

#include <span>

#include "collector/hardware_sampler.hpp"
#include "collector/job_cgroup.hpp"
#include "collector/job_finder.hpp"
#include "collector/job_memory.hpp"
#include "collector/node_sampler.hpp"
#include "collector/parts.hpp"
#include "collector/plan.hpp"
#include "collector/process_tree.hpp"
#include "collector/profiles.hpp"
#include "collector/stalls.hpp"

namespace jobcard {

/// Puts the node, the process tree and the cgroup together into one Sample.
class JobSampler {
 public:
  /// Keeps the CPUs and limits in `plan.run`, and `gaps`, up to date.
  JobSampler(const Roots& roots, CollectorPlan& plan, std::vector<GapRecord>& gaps);

  const Sample& sample(std::int64_t time_us, std::span<const TreeRoot> roots, bool last);
  void sample_zombie(std::int64_t time_us, pid_t pid);

  /// Adds to the CPUs that the job counts as having.
  void allow(const CpuSet& cpus);

  Parts& parts() { return parts_; }
  HardwareSampler& hardware() { return hardware_; }
  SegmentInbox& inbox() { return profiles_.inbox(); }
  [[nodiscard]] const ProcessTree& tree() const { return tree_; }
  Stalls& stalls() { return stalls_; }
  [[nodiscard]] std::vector<Resident> census() const { return stalls_.census(tree_, profiles_); }
  [[nodiscard]] std::int64_t living_processes() const;
  [[nodiscard]] bool job_is_over() const { return finder_ && finder_->job_is_over(); }

 private:
  void clear_last_sample();
  void open_cgroup(const std::string& process);
  JobCgroup::Figures sample_commands(std::span<const TreeRoot> roots, bool last);
  JobCgroup::Figures sample_whole_job();
  [[nodiscard]] bool belongs(pid_t pid, bool in_slurm_job, std::span<const TreeRoot> roots) const;
  void sample_cpu(const JobCgroup::Figures& cgroup, std::span<const TreeRoot> roots);
  void sample_paging(const JobCgroup::Figures& cgroup);
  std::int64_t own_bytes_in_cgroup();
  void note_new_affinities();

  RunRecord& run_;
  std::vector<GapRecord>& gaps_;
  std::vector<Mount> mounts_;
  std::optional<JobFinder> finder_;
  std::optional<JobCgroup> cgroup_;
  std::optional<CgroupMemoryFiles> own_step_memory_;
  NodeSampler node_;
  JobMemory memory_;
  ProcessTree tree_;
  Parts parts_;
  Profiles profiles_;
  HardwareSampler hardware_;
  Stalls stalls_;
  Look look_;
  pid_t launcher_;
  CpuSet available_;
  bool sample_was_handed_out_ = false;
  bool cgroup_gap_noted_ = false;

  Reading refetched_at_start_bytes_;
  std::int64_t last_time_us_ = 0;
  std::int64_t cpu_us_ = 0;
  std::int64_t paced_cpu_us_ = 0;
};

}  // namespace jobcard
