#include "collector/source_checks.hpp"

#include <map>
#include <set>

#include "collector/gpu_reader.hpp"
#include "collector/job_cgroup.hpp"
#include "collector/protocol.hpp"
#include "os/clock.hpp"
#include "sources/counters/task_counters.hpp"
#include "sources/cpu_times.hpp"
#include "sources/meters/meters.hpp"
#include "sources/topology.hpp"

namespace jobcard {
namespace {

SourceCheck outcome(std::string name, Failure failure, std::string gives, std::string_view loss = {}) {
  if (!failure) return {std::move(name), true, std::move(gives)};
  if (failure->remedy.empty()) failure->remedy = loss;
  return {std::move(name), false, failure->message()};
}

template <class Understands>
Failure try_file(const SystemRoot& root, const std::string& path, const Understands& understands) {
  KernelFile file(root, path);
  const auto text = file.read();
  if (!text) return file.unreadable();
  return understands(*text) ? Failure() : file.malformed();
}

SourceCheck check_topology() {
  const auto cpus = read_topology();
  if (!cpus) return outcome("topology", cpus.error(), "", "Cores and NUMA nodes are unknown.");
  std::set<Reading> cores;
  std::set<Reading> numa_nodes;
  for (const CpuRecord& cpu : *cpus) {
    cores.insert(cpu.core);
    numa_nodes.insert(cpu.numa_node);
  }
  return {"topology", true,
          "hardware threads: " + std::to_string(cpus->size()) + ", cores: " + std::to_string(cores.size()) +
              ", NUMA nodes: " + std::to_string(numa_nodes.size())};
}

void check_cgroups(const SystemRoot& root, std::vector<SourceCheck>& checks) {
  JobCgroup cgroup(root, read_mounts(root));
  const auto figures =
      cgroup.read([](pid_t pid, bool in_slurm_job) { return in_slurm_job || pid == ::getpid(); }, true);
  checks.push_back(outcome("cgroup CPU time", cgroup.cpu_failure(), "children that nobody waits for included",
                           "CPU time comes from the process tree instead."));
  checks.push_back(outcome("cgroup memory", cgroup.memory_failure(),
                           "memory needed, and page cache beside it",
                           "Memory comes from the process tree instead, without page cache."));
  const Failure no_count =
      Error{"the memory cgroup does not count them", "", "Such a kill shows only as SIGKILL."};
  checks.push_back(
      outcome("OOM kills", figures.oom_kills ? Failure() : no_count, "counted by the memory cgroup"));
}

SourceCheck check_gpus(const SystemRoot& hardware) {
  const std::string name(gpu_gap);
  const GpuReader reader = start_gpu_reader(hardware.path(""), false);
  send_message(reader.socket.get(), &read_all_gpus, 1);
  const std::optional<Snapshot> answer =
      receive_from_gpu_reader(reader.socket, monotonic_us() + 15 * second_us);
  if (!answer) return {name, false, "the driver hangs or crashes. Ask an administrator to look at the node."};
  std::map<std::string, int> counts;
  for (const GpuRecord& gpu : answer->gpus.values)
    ++counts[gpu.name + " through " + gpu.source + (gpu.selected == 1 ? "" : ", not given to this process")];
  std::string detail;
  for (const auto& [kind, count] : counts)
    detail.append(detail.empty() ? "" : "; ").append(std::to_string(count) + " x " + kind);
  for (const GapRecord& gap : answer->gaps) detail.append(detail.empty() ? "" : "; ").append(gap.cause);
  return {name, !counts.empty(), detail.empty() ? "none of NVIDIA, AMD or Intel was found" : detail};
}

}  // namespace

SourceCheck check_counters(const SystemRoot& hardware, bool wanted) {
  if (!wanted) return {"counters", false, "turned off by the setting 'counters'"};
  const auto events = find_job_events(hardware);
  const auto counters = events ? TaskCounters::open(*events, {PerfTarget::Kind::command, 0}) : events.error();
  if (!counters) return {"counters", false, counters.error().message()};
  return {"counters", true,
          counters->groups().size() > 1 ? "cycles, instructions and FLOPS of user code"
                                        : "cycles and instructions of user code; no FLOPS on this processor"};
}

std::vector<SourceCheck> check_sources(const Roots& roots) {
  const SystemRoot& root = roots.system;
  const pid_t self = ::getpid();
  const auto own = [&](std::string_view file, const auto& understands) {
    return try_file(root, thread_path(self, self, file), understands);
  };
  std::vector<SourceCheck> checks{
      outcome("threads", own("stat", parse_stat), "CPU time, faults, context switches, affinity",
              "Only the job's totals are known."),
      outcome("CPU waits",
              own("schedstat",
                  [](std::string_view text) {
                    return parse_schedstat(text).value_or(SchedulerStat{}).timeslices > 0;
                  }),
              "time that threads wait for a CPU", "The kernel needs CONFIG_SCHED_INFO."),
      outcome("child processes", own("children", [](std::string_view) { return true; }),
              "the whole tree, orphans included",
              "The kernel needs CONFIG_PROC_CHILDREN; children count only once they have ended."),
      outcome("process memory", own("status", parse_resident_memory), "resident pages and high-water marks",
              "It needs Linux 4.5."),
      outcome("shared pages",
              own("smaps_rollup", [](std::string_view text) { return parse_smaps_rollup(text, {}); }),
              "counted once across processes",
              "It needs Linux 4.14; memory of forked workers is a lower bound."),
      outcome("process I/O", own("io", parse_io), "bytes and calls",
              "The kernel needs CONFIG_TASK_IO_ACCOUNTING."),
      outcome("hardware threads",
              try_file(root, "/proc/stat",
                       [](std::string_view text) { return !parse_cpu_times(text).cpus.empty(); }),
              "user, system and idle time"),
      check_topology(),
  };
  check_cgroups(root, checks);
  for (const auto& source : open_node_sources(roots)) {
    NodeRecord node;
    checks.push_back(outcome(std::string(source->name()), source->read(node), "for the whole node"));
  }
  for (FoundMeter& found : find_meters(roots))
    checks.push_back({std::move(found.name), found.meter != nullptr, std::move(found.detail)});
  checks.push_back(check_gpus(roots.hardware));
  return checks;
}

}  // namespace jobcard
