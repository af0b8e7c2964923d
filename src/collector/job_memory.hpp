#pragma once

#include "collector/memory_spikes.hpp"
#include "collector/shared_pages.hpp"
#include "collector/tmpfs_use.hpp"
#include "sources/cgroup_usage.hpp"

namespace jobcard {

/// The high-water marks that wait4 gives the wrappers.
struct ReapedMarks {
  std::int64_t largest_bytes = 0;
  bool one_is_due = false;  ///< A command has exited, so its mark is no longer in /proc and not yet here.
};

/// The one definition of the memory that a job needs, and of its peak.
class JobMemory {
 public:
  JobMemory(const SystemRoot& root, TmpfsUse tmpfs)
      : faults_(root), shared_pages_(faults_), spikes_(faults_), tmpfs_(tmpfs) {}

  /// Fills the memory figures of the look's sample, from `cgroup` if the job has its own; `own_bytes` of
  /// that are jobcard's.
  void sample(Look& look, const ProcessTree& tree, const std::optional<CgroupMemory>& cgroup,
              const ReapedMarks& reaped, std::int64_t own_bytes);

 private:
  Reading cgroup_spike_bytes(const CgroupMemory& cgroup, const IoCounts& io);

  FaultYield faults_;
  SharedPages shared_pages_;
  MemorySpikes spikes_;
  TmpfsUse tmpfs_;
  std::optional<CgroupMemory> cgroup_before_;
  IoCounts io_before_;
  Reading peak_bytes_;
  Reading at_most_bytes_;
  PeakMethod peak_method_ = PeakMethod::sampled;
};

}  // namespace jobcard
