#pragma once
// Processes, threads and CPUs that behaved alike, folded into one row each once there are too many to read.

#include <span>
#include <string>
#include <vector>

#include "analysis/summary.hpp"

namespace jobcard {

/// The CPUs that a group's members were bound to.
struct Binding {
  std::string cpus;  ///< Of all of them together.
  Reading each;      ///< How many each had, if they were bound alike in number but to different ones.
};

/// Shares are of the time in which the members were observed. Counts are means.
struct ThreadGroup {
  std::vector<const ThreadRecord*> members;
  std::string name;
  std::string role;
  Figure user_percent;
  Figure system_percent;
  Figure wait_percent;
  Figure openmp_work_percent;
  Figure involuntary_switches;
  Figure voluntary_switches;
  Figure faults;
  Binding binding;
};

/// CPU time and bytes are sums; memory is that of the largest member.
struct ProcessGroup {
  std::vector<const ProcessRecord*> members;
  std::string name;
  std::string ranks;
  std::string node;  ///< If they are all on one of several.
  Figure cpu_s;
  Figure busy_percent;
  Reading memory_peak_bytes;
  Figure read_bytes;
  Figure written_bytes;
  Binding binding;
  std::vector<ThreadGroup> threads;
};

struct CpuGroup {
  std::string cpus;
  std::string cores;
  Reading numa_node;
  Figure user_percent;
  Figure system_percent;
  Figure idle_percent;
};

/// CPU time that no listed thread was seen to use, if that is more than a fiftieth.
Figure unlisted_cpu_s(const JobSummary& summary);

/// Groups of one.
ThreadGroup describe_thread(const ThreadRecord& thread);
CpuGroup describe_cpu(const CpuRecord& cpu);

std::vector<ProcessGroup> group_processes(const std::vector<Snapshot>& nodes);
std::vector<CpuGroup> group_cpus(std::span<const Snapshot> nodes);

}  // namespace jobcard
