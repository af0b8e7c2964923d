
#include "analysis/nodes.hpp"
#include "findings/contention.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/cpu_set.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

struct Intrusion {
  const Contention* node = nullptr;
  CpuSet cpus{};         ///< Those that the busy threads may use.
  CpuSet quiet_cpus{};   ///< The job's others that were nearly idle.
  double foreign_s = 0;  ///< CPU time there that was not the job's.
  double lost_s = 0;
  Figure lost_percent{};
};

double seconds(Reading microseconds) { return as_seconds(microseconds).value_or(0); }

Intrusion measure(const Contention& node) {
  const Snapshot& snapshot = *node.node;
  Intrusion found{&node};
  double own_excess_s = 0;
  for (const Crowd& crowd : node.by_mask) {
    found.cpus.merge(CpuSet::parse(crowd.cpus));
    own_excess_s += crowd.excess_s;
  }
  for (const CpuRecord& cpu : snapshot.cpus) {
    const double busy_s = seconds(cpu.user_us) + seconds(cpu.system_us);
    // The CPUs' figures are of the whole recording, and so say nothing of one step of it.
    if (busy_s + seconds(cpu.idle_us) > 1.1 * seconds(elapsed_us(snapshot)) + 0.5) return {&node};
    if (found.cpus.contains(cpu.cpu.value_or(-1))) {
      found.foreign_s += busy_s;
    } else if (cpu.cpu >= Reading(0) && cpu.cpu < Reading(CpuSet::capacity) &&
               busy_s < seconds(cpu.idle_us) / 3) {
      found.quiet_cpus.insert(static_cast<int>(*cpu.cpu));
    }
  }
  found.foreign_s -= seconds(snapshot.job.cpu_us) + seconds(snapshot.job.own_cpu_us);
  double wait_s = 0;
  for (const BusyThread& thread : node.all.threads) wait_s += seconds(thread.record->wait_us);
  found.lost_s = std::min(wait_s - std::max(own_excess_s, node.all.excess_s), found.foreign_s);
  found.lost_percent = percent_of(found.lost_s, found.lost_s + seconds(snapshot.job.cpu_us));
  return found;
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  const std::vector<Contention> nodes = find_contention(job);
  Intrusion worst;
  std::vector<BusyThread> threads;
  std::vector<std::string> names;
  double lost_s = 0;
  for (const Contention& node : nodes) {
    Intrusion found = measure(node);
    if (found.lost_percent < Figure(limits.neighbour_percent) ||
        percent_of(found.lost_s, job.job.elapsed_s) < Figure(limits.neighbour_percent))
      continue;
    lost_s += found.lost_s;
    names.push_back(node.node->run.node);
    threads.insert(threads.end(), node.all.threads.begin(), node.all.threads.end());
    if (found.lost_s > worst.lost_s) worst = std::move(found);
  }
  if (worst.node == nullptr) return std::nullopt;
  Finding finding{
      formatted("Processes outside the job used {} of {}{}, and its threads lost {} of their time to them.",
                format_duration(worst.foreign_s), list_cpus(worst.cpus.list()),
                on_node(job, worst.node->node->run.node), format_percent(worst.lost_percent)),
      "Run it when the machine is quiet; 'top' shows what else runs."};
  if (names.size() > 1) finding.evidence += " It happened on " + list_names(names) + ".";
  if (is_slurm_job(job)) {
    finding.advice =
        "Tell the administrators, since jobs should not share CPUs. Until then, take whole nodes:";
    finding.paste = {"#SBATCH --exclusive"};
  } else if (worst.quiet_cpus.count() >= worst.cpus.count()) {
    finding.advice = "Bind it to the CPUs that were idle:";
    finding.paste = {"taskset -c " + worst.quiet_cpus.list()};
  }
  finding.cost.core_s = lost_s;
  finding.ranks = ranks_of(threads);
  return finding;
}

}  // namespace

extern const Rule noisy_neighbour{
    "noisy-neighbour",
    Judges::behaviour,
    "idle-cores,mpi-imbalance,mpi-bound,thread-imbalance,serial-phase,slow-node,starved-gpu",
    "Other processes took the job's CPUs",
    "The job's threads were ready to run and had to wait, more than their own number explains, while those "
    "CPUs "
    "were busy with something else: another job that is not confined to its cores, a login session, or a "
    "daemon. "
    "The job's timings then say little about the program.\n"
    "A neighbour on other CPUs raises nothing, though it may compete for memory bandwidth.",
    judge};

}  // namespace jobcard::rules
