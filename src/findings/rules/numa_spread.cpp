
#include <algorithm>
#include <map>

#include "findings/contention.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/cpu_set.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard::rules {
namespace {

/// The job's CPUs on one node.
struct Domains {
  std::map<Reading, std::int64_t> of_cpu;
  std::map<std::int64_t, CpuSet> cpus;

  explicit Domains(const Snapshot& node) {
    for (const CpuRecord& cpu : node.cpus) {
      if (!cpu.numa_node || cpu.cpu < Reading(0) || cpu.cpu >= Reading(CpuSet::capacity)) continue;
      of_cpu[cpu.cpu] = *cpu.numa_node;
      cpus[*cpu.numa_node].insert(static_cast<int>(*cpu.cpu));
    }
  }
};

struct Straddler {
  const Snapshot* node;
  std::vector<BusyThread> threads;
  std::vector<std::int64_t> domains;
  CpuSet home;  ///< The job's CPUs in the domain where most of it ran.
};

std::optional<Straddler> spread_of(const Snapshot& node, const Domains& domains,
                                   std::vector<BusyThread> threads, const Thresholds& limits) {
  std::map<std::int64_t, double> cpu_s;
  double all_s = 0;
  for (const BusyThread& thread : threads) {
    const auto domain = domains.of_cpu.find(thread.record->last_cpu);
    if (domain == domains.of_cpu.end()) continue;
    cpu_s[domain->second] += as_seconds(thread.record->cpu_us).value_or(0);
    all_s += as_seconds(thread.record->cpu_us).value_or(0);
  }
  const auto home = std::ranges::max_element(
      cpu_s, [](const auto& left, const auto& right) { return left.second < right.second; });
  if (cpu_s.size() < 2 || percent_of(all_s - home->second, all_s) < Figure(limits.other_numa_percent))
    return std::nullopt;
  Straddler spread{&node, std::move(threads), {}, domains.cpus.at(home->first)};
  for (const auto& [domain, seconds] : cpu_s) spread.domains.push_back(domain);
  return spread;
}

/// One process whose threads are each pinned is spread on purpose, for bandwidth.
bool would_fit_in_one(const Straddler& spread) {
  return std::ssize(spread.threads) <= spread.home.count() &&
         spread.threads.front().record->cpus_allowed == spread.threads.back().record->cpus_allowed;
}

void find_on_node(const JobSummary& job, const Snapshot& node, const Thresholds& limits,
                  std::vector<Straddler>& found) {
  const auto is_elsewhere = [&](const CpuRecord& cpu) {
    return cpu.numa_node != node.cpus.front().numa_node;
  };
  if (std::ranges::none_of(node.cpus, is_elsewhere)) return;
  const Domains domains(node);
  std::vector<BusyThread> busy = busy_threads(job, node);
  std::erase_if(busy, [&](const BusyThread& thread) {
    return thread.process == nullptr || thread.to_s - thread.from_s < job.job.elapsed_s.value_or(0) / 2;
  });
  std::map<Reading, std::vector<BusyThread>> by_process;
  for (const BusyThread& thread : busy) by_process[thread.record->process_serial].push_back(thread);
  const std::size_t ranks = ranks_of(busy).size();
  const bool has_ranks_for_all = ranks >= domains.cpus.size();
  for (auto& [serial, threads] : by_process) {
    auto spread = spread_of(node, domains, std::move(threads), limits);
    if (spread && (has_ranks_for_all || (by_process.size() == 1 && would_fit_in_one(*spread))))
      found.push_back(std::move(*spread));
  }
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  std::vector<Straddler> found;
  for (const Snapshot& node : job.nodes) find_on_node(job, node, limits, found);
  if (found.empty()) return std::nullopt;
  std::vector<BusyThread> threads;
  threads.reserve(found.size());
  for (const Straddler& spread : found) threads.push_back(spread.threads.front());
  const Straddler& first = found.front();
  const ProcessRecord& process = *first.threads.front().process;
  Finding finding{formatted("The {} busy threads of {}{} ran on {}, so much of its memory was far from them.",
                            first.threads.size(),
                            process.rank ? formatted("rank {}", *process.rank) : printable(process.name),
                            on_node(job, first.node->run.node), list_numbers("NUMA domain", first.domains)),
                  "Keep each rank within one domain:"};
  finding.ranks = ranks_of(threads);
  if (finding.ranks.size() > 1)
    finding.evidence += " That holds for " + list_numbers("rank", finding.ranks) + ".";
  switch (launcher_of(job)) {
    case Launcher::srun:
      finding.paste = {"srun --distribution=block:block --cpu-bind=cores"};
      break;
    case Launcher::open_mpi:
      finding.paste = {"mpirun --map-by numa --bind-to numa"};
      break;
    case Launcher::hydra:
      finding.paste = {"mpiexec -bind-to numa"};
      break;
    default:
      finding.advice = "Keep each process within one domain, as this one would be with:";
      finding.paste = {"taskset -c " + first.home.list()};
  }
  return finding;
}

}  // namespace

extern const Rule numa_spread{"numa-spread",
                              Judges::behaviour,
                              "",
                              "A process runs across NUMA domains without need",
                              "Memory lies in the domain of the thread that first touched it, and is slower "
                              "to reach from another. This is "
                              "reported where a node has a rank for every domain and yet ranks straddle "
                              "them, or where one unpinned process "
                              "would fit into one domain.\n"
                              "It is judged by where each thread last ran. How much is lost depends on how "
                              "the threads share their data, so "
                              "no cost is given: try the binding, and see with 'jobcard compare'.",
                              judge};

}  // namespace jobcard::rules
