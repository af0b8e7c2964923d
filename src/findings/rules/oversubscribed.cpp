
#include <cmath>

#include "findings/contention.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

/// Threads that spin for one another lose far more than their turns.
bool is_coupled(const Contention& node) {
  return has_openmp(node.all.threads) || node.node->ranks.size() > 1;
}

bool is_oversubscribed(const Contention& node, const JobSummary& job, const Thresholds& limits) {
  constexpr double least_percent_of_run = 25;
  const double per_cpu = is_coupled(node) ? limits.coupled_threads_per_cpu : limits.threads_per_cpu;
  return percent_of(node.all.crowded_s, job.job.elapsed_s) >= Figure(least_percent_of_run) &&
         node.all.mean_threads() >= per_cpu * node.all.cpu_count &&
         // Where Slurm binds nothing, the surplus runs on others' CPUs and waits for none.
         waited_percent(node.all.threads) >= Figure(50 * (1 - node.all.cpu_count / node.all.mean_threads()));
}

void add_remedy(Finding& finding, const JobSummary& job, const Contention& node) {
  const std::int64_t cpus = node.all.cpu_count;
  const std::int64_t ranks = std::ssize(ranks_of(node.all.threads));
  const std::size_t processes = count_processes(node.all.threads);
  const bool threaded = node.all.threads.size() > processes;
  const std::int64_t sharers = ranks > 0 ? ranks : static_cast<std::int64_t>(processes);
  if (ranks > cpus) {
    finding.advice = "Start no more ranks than there are CPUs:";
    if (threaded) finding.paste.emplace_back("export OMP_NUM_THREADS=1");
    finding.paste.push_back(launch_line(job, cpus * std::ssize(job.nodes)));
  } else if (threaded) {
    const std::int64_t each = std::max<std::int64_t>(cpus / sharers, 1);
    finding.advice = formatted(
        "Start no more than {} in a process. If the program has an option for that, lower it. "
        "Otherwise OpenMP and numerical libraries obey:",
        format_quantity(static_cast<double>(each), "thread", "threads"));
    finding.paste.push_back(formatted("export OMP_NUM_THREADS={}", each));
  } else {
    finding.advice =
        formatted("Run no more than {0} at a time, as with make -j {0} or Pool({0}), or ask for more CPUs.",
                  std::max<std::int64_t>(cpus / std::max<std::int64_t>(ranks, 1), 1));
  }
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  const std::vector<Contention> nodes = find_contention(job);
  const Contention* worst = nullptr;
  std::vector<BusyThread> threads;
  std::size_t count = 0;
  double lost_s = 0;
  for (const Contention& node : nodes) {
    if (!is_oversubscribed(node, job, limits)) continue;
    ++count;
    threads.insert(threads.end(), node.all.threads.begin(), node.all.threads.end());
    if (is_coupled(node)) lost_s += node.all.excess_s * node.all.cpu_count / node.all.mean_threads();
    if (worst == nullptr || node.all.excess_s > worst->all.excess_s) worst = &node;
  }
  if (worst == nullptr) return std::nullopt;
  const Crowd& all = worst->all;
  Finding finding{
      formatted("{:.0f} busy threads took turns on {}{} for {}, and waited for one {} of the time.",
                std::ceil(all.mean_threads() - 0.1), format_quantity(all.cpu_count, "CPU", "CPUs"),
                on_node(job, worst->node->run.node), format_duration(all.crowded_s),
                format_percent(waited_percent(all.threads))),
      ""};
  if (count > 1)
    finding.evidence +=
        " So it is on " + format_quantity(static_cast<double>(count - 1), "more node", "more nodes") + ".";
  add_remedy(finding, job, *worst);
  finding.cost.core_s = lost_s;
  finding.ranks = ranks_of(threads);
  return finding;
}

}  // namespace

extern const Rule oversubscribed{
    "oversubscribed",
    Judges::behaviour,
    "mpi-imbalance,mpi-bound,thread-imbalance,slow-node",
    "There are more busy threads than CPUs",
    "Libraries often start a thread for every core of the machine, in every rank, whatever the job was "
    "given. "
    "The threads then take turns.\n"
    "MPI ranks and OpenMP threads spin while they wait for one that has no CPU, so even a small surplus is "
    "dear; "
    "the cost is the share of the CPUs that the surplus took. Independent workers lose little but memory and "
    "cache, so they are allowed more, and no cost is given.",
    judge};

}  // namespace jobcard::rules
