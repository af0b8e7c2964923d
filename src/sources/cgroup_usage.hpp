#pragma once
// The control files of cgroup v1 and v2, as typed values.

#include "model/units.hpp"
#include "sources/cgroup_layout.hpp"

namespace jobcard {

struct CgroupMemory {
  std::int64_t needed_bytes = 0;  ///< Anonymous and shared: the kernel cannot drop these.
  std::int64_t cache_bytes = 0;
  Reading charged_bytes;       ///< Both, and the kernel's own.
  Reading charged_peak_bytes;  ///< Since the group was made. v2 has it from Linux 5.19.
  Reading refetched_bytes{};   ///< Dropped or swapped out, and needed again; since the group was made.
};

/// Reads the memory of `place.job_folder()`.
class CgroupMemoryFiles {
 public:
  CgroupMemoryFiles(const SystemRoot& root, const CgroupPlace& place);
  Result<CgroupMemory> read();

 private:
  bool unified_;
  KernelFile stat_;
  KernelFile charged_;
  KernelFile charged_peak_;
};

/// The same without what is charged.
KernelFile memory_stat_file(const SystemRoot& root, const CgroupPlace& place);
Result<CgroupMemory> read_memory_stat(KernelFile& stat, bool unified);

/// CPU time of `place.job_folder()` since it was made; `place` is that of cpuacct.
Result<std::int64_t> read_cgroup_cpu_us(const SystemRoot& root, const CgroupPlace& place);
/// The same from a file that is kept open.
KernelFile cpu_time_file(const SystemRoot& root, const CgroupPlace& place);
Result<std::int64_t> read_cpu_time_us(KernelFile& file, bool unified);

/// The share of that time that was in user code, from 0 to 1.
std::optional<double> read_cgroup_user_share(const SystemRoot& root, const CgroupPlace& place);

/// The tightest limit on the way to the top, or nothing if there is none.
Reading read_memory_limit_bytes(const SystemRoot& root, const CgroupPlace& place);

struct CpuQuota {
  std::int64_t millicpus;
  std::string folder;
};
std::optional<CpuQuota> read_cpu_quota(const SystemRoot& root, const CgroupPlace& place);
Reading read_throttled_us(const SystemRoot& root, const CpuQuota& quota);

/// Kills in and below `place.job_folder()` since it was made. Needs Linux 4.13.
Reading read_oom_kills(const SystemRoot& root, const CgroupPlace& place);

}  // namespace jobcard
