#include "findings/contention.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "analysis/nodes.hpp"
#include "findings/launcher.hpp"
#include "findings/words.hpp"
#include "model/cpu_set.hpp"

namespace jobcard {
namespace {

/// Slurm's share counts even where a launcher bound the ranks, and us with them, to less.
int usable_cpus(const JobSummary& job, const Snapshot& node) {
  const std::int64_t available = CpuSet::parse(node.run.cpus_available).count();
  if (!is_slurm_job(job) || !node.run.requested_cpus) return static_cast<int>(available);
  const Reading installed = node.meters.empty() ? std::nullopt : node.meters.front().node_cpus;
  return static_cast<int>(std::min(*node.run.requested_cpus, installed.value_or(available)));
}

struct Change {
  double time_s;
  std::size_t crowd;
  double wanted;
};

/// One crowd's demand, as time goes by.
struct Demand {
  Crowd* crowd;
  double wanted = 0;
  double since_s = 0;

  [[nodiscard]] double excess() const { return std::max(wanted - crowd->cpu_count, 0.0); }
  void change(const Change& by) {
    constexpr double rounding = 1e-6;
    if (excess() > rounding) crowd->crowded_s += by.time_s - since_s;
    crowd->excess_s += excess() * (by.time_s - since_s);
    since_s = by.time_s;
    wanted += by.wanted;
  }
};

void sweep(Contention& found) {
  std::vector<Change> changes;
  std::vector<Demand> demands;
  for (Crowd& crowd : found.by_mask) {
    for (const BusyThread& thread : crowd.threads) {
      changes.push_back({thread.from_s, demands.size(), thread.wanted});
      changes.push_back({thread.to_s, demands.size(), -thread.wanted});
    }
    demands.push_back({&crowd});
  }
  std::ranges::sort(changes,
                    [](const Change& left, const Change& right) { return left.time_s < right.time_s; });
  Demand all{&found.all};
  double excess = 0;
  for (const Change& change : changes) {
    const double spare = std::max(found.all.cpu_count - (all.wanted - excess), 0.0);
    found.recoverable_s += std::min(excess, spare) * (change.time_s - all.since_s);
    all.change(change);
    Demand& own = demands[change.crowd];
    excess -= own.excess();
    own.change(change);
    excess += own.excess();
  }
}

}  // namespace

std::vector<BusyThread> busy_threads(const JobSummary& job, const Snapshot& node) {
  constexpr double least_wanted = 0.2;
  constexpr double shortest_life_s = 0.1;  // Start times come in ticks of 10 ms.
  if (!job.job.mark.empty()) return {};
  std::unordered_map<Reading, const ProcessRecord*> processes;
  for (const ProcessRecord& process : node.processes) processes.emplace(process.serial, &process);
  std::vector<BusyThread> busy;
  for (const ThreadRecord& thread : node.threads) {
    const double from_s = as_seconds(thread.start_us).value_or(0);
    const double to_s = as_seconds(thread.time_us).value_or(0);
    const double wanted_s = as_seconds(thread.cpu_us).value_or(0) + as_seconds(thread.wait_us).value_or(0);
    if (to_s - from_s < shortest_life_s || wanted_s < least_wanted * (to_s - from_s)) continue;
    busy.push_back(
        {&thread, processes[thread.process_serial], from_s, to_s, std::min(wanted_s / (to_s - from_s), 1.0)});
  }
  return busy;
}

std::vector<Contention> find_contention(const JobSummary& job) {
  constexpr double least_wait_percent = 5;  // Of one CPU.
  std::vector<Contention> nodes;
  for (const Snapshot& node : job.nodes) {
    Reading wait_us;
    for (const ThreadRecord& thread : node.threads) add_known(wait_us, thread.wait_us);
    if (percent_of(as_figure(wait_us), as_figure(elapsed_us(node))) < Figure(least_wait_percent)) continue;
    Contention found{&node, {node.run.cpus_available, usable_cpus(job, node), busy_threads(job, node)}};
    if (found.all.cpu_count < 1 || found.all.threads.empty()) continue;
    std::map<std::string_view, std::vector<BusyThread>> by_mask;
    for (const BusyThread& thread : found.all.threads) by_mask[thread.record->cpus_allowed].push_back(thread);
    for (auto& [cpus, threads] : by_mask) {
      const int count = CpuSet::parse(cpus).count();
      found.by_mask.push_back({cpus, count > 0 ? count : found.all.cpu_count, std::move(threads)});
    }
    sweep(found);
    nodes.push_back(std::move(found));
  }
  return nodes;
}

Figure waited_percent(const std::vector<BusyThread>& threads) {
  Reading wait_us;
  Reading wanted_us;
  for (const BusyThread& thread : threads) {
    add_known(wait_us, thread.record->wait_us);
    add_known(wanted_us, thread.record->cpu_us);
  }
  add_known(wanted_us, wait_us);
  return percent_of(as_figure(wait_us), as_figure(wanted_us));
}

std::vector<std::int64_t> ranks_of(const std::vector<BusyThread>& threads) {
  std::vector<std::int64_t> ranks;
  for (const BusyThread& thread : threads) {
    if (thread.process != nullptr && thread.process->rank) ranks.push_back(*thread.process->rank);
  }
  return ascending(std::move(ranks));
}

std::size_t count_processes(const std::vector<BusyThread>& threads) {
  std::unordered_set<Reading> serials;
  for (const BusyThread& thread : threads) serials.insert(thread.record->process_serial);
  return serials.size();
}

bool has_openmp(const std::vector<BusyThread>& threads) {
  return std::ranges::any_of(threads,
                             [](const BusyThread& thread) { return thread.record->role == "OpenMP"; });
}

}  // namespace jobcard
