
#include <cmath>

#include "analysis/nodes.hpp"
#include "findings/contention.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/cpu_set.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard::rules {
namespace {

bool is_crowded(const Crowd& crowd, const Contention& node) {
  constexpr double least_threads_per_cpu = 1.3;
  return crowd.cpu_count < node.all.cpu_count &&
         crowd.mean_threads() >= least_threads_per_cpu * crowd.cpu_count;
}

std::string who(const Crowd& crowd) {
  const std::vector<std::int64_t> ranks = ranks_of(crowd.threads);
  if (ranks.size() > 1) return capitalised(list_numbers("rank", ranks));
  const std::string count = formatted("{:.0f}", std::ceil(crowd.mean_threads() - 0.1));
  if (ranks.size() == 1) return count + " busy threads of " + list_numbers("rank", ranks);
  const ProcessRecord* const process = crowd.threads.front().process;
  if (count_processes(crowd.threads) > 1 || process == nullptr) return count + " busy threads of the job";
  return count + " busy threads of " + printable(process->name);
}

std::string unused_cpus(const Contention& node) {
  CpuSet bound;
  for (const Crowd& crowd : node.by_mask) {
    if (crowd.cpu_count < node.all.cpu_count) bound.merge(CpuSet::parse(crowd.cpus));
  }
  std::vector<std::int64_t> unused;
  for (const int cpu : CpuSet::parse(node.all.cpus).members()) {
    if (!bound.contains(cpu)) unused.push_back(cpu);
  }
  // Where Slurm binds nothing, not all the CPUs that the job sees are its own.
  if (unused.empty() || CpuSet::parse(node.all.cpus).count() != node.all.cpu_count)
    return formatted("the job has {} there", format_quantity(node.all.cpu_count, "CPU", "CPUs"));
  return "the job has room on " + list_numbers("CPU", unused);
}

void add_remedy(Finding& finding, const JobSummary& job, const Contention& node) {
  const auto ranks = std::max<std::int64_t>(std::ssize(ranks_of(node.all.threads)), 1);
  const bool threaded = node.all.threads.size() > count_processes(node.all.threads);
  const std::int64_t each = threaded ? std::max<std::int64_t>(node.all.cpu_count / ranks, 1) : 1;
  finding.advice =
      each > 1 ? formatted("Give each rank {} CPUs of its own, in place of the present binding:", each)
               : "Give each rank a CPU of its own, in place of the present binding:";
  // These two launchers count whole cores.
  const auto cores = std::max<std::int64_t>(
      std::llround(static_cast<double>(each) / threads_per_core(node.node->cpus).value_or(1)), 1);
  if (has_openmp(node.all.threads))
    finding.paste.emplace_back("unset OMP_PLACES OMP_PROC_BIND GOMP_CPU_AFFINITY KMP_AFFINITY");
  switch (launcher_of(job)) {
    case Launcher::srun:
      finding.paste.push_back(each > 1 ? formatted("srun --cpus-per-task={} --cpu-bind=cores", each)
                                       : "srun --cpu-bind=cores");
      break;
    case Launcher::open_mpi:
      finding.paste.push_back(formatted("mpirun --map-by slot:PE={} --bind-to core", cores));
      break;
    case Launcher::hydra:
      finding.paste.push_back(formatted("mpiexec -bind-to core:{}", cores));
      break;
    default:
      finding.advice =
          "Let the threads use all of the job's CPUs: drop the program's own pinning, and widen any taskset:";
      finding.paste.push_back("taskset -c " + CpuSet::parse(node.all.cpus).list());
  }
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  const std::vector<Contention> nodes = find_contention(job);
  std::pair<const Crowd*, const Contention*> worst{};
  std::vector<BusyThread> all_crowded;
  std::size_t crowds = 0;
  double lost_s = 0;
  for (const Contention& node : nodes) {
    if (percent_of(node.recoverable_s, job.job.elapsed_s) < Figure(limits.shared_cpu_percent)) continue;
    lost_s += node.recoverable_s;
    for (const Crowd& crowd : node.by_mask) {
      if (!is_crowded(crowd, node)) continue;
      ++crowds;
      all_crowded.insert(all_crowded.end(), crowd.threads.begin(), crowd.threads.end());
      if (worst.first == nullptr || crowd.excess_s > worst.first->excess_s) worst = {&crowd, &node};
    }
  }
  const auto [crowd, node] = worst;
  if (crowd == nullptr) return std::nullopt;
  Finding finding{formatted("{}{} are bound to {} while {}. They waited for a CPU {} of the time.",
                            who(*crowd), on_node(job, node->node->run.node), list_cpus(crowd->cpus),
                            unused_cpus(*node), format_percent(waited_percent(crowd->threads))),
                  ""};
  if (crowds > 1)
    finding.evidence +=
        " So it is in " + format_quantity(static_cast<double>(crowds - 1), "more place", "more places") + ".";
  add_remedy(finding, job, *node);
  finding.cost.core_s = lost_s;
  finding.ranks = ranks_of(all_crowded);
  return finding;
}

}  // namespace

extern const Rule threads_share_cpu{
    "threads-share-cpu",
    Judges::behaviour,
    "idle-cores,oversubscribed,mpi-imbalance,mpi-bound,thread-imbalance,serial-phase,slow-node,starved-gpu",
    "Busy threads are bound to the same CPU while others idle",
    "Threads or ranks that are bound to one CPU take turns on it, however many others the job has. In MPI, "
    "all "
    "other ranks then wait for them.\n"
    "The usual causes: mpirun binds each rank to one core, and the rank starts threads; srun is not told "
    "--cpus-per-task, which some versions of Slurm do not take from sbatch; several ranks each pin their "
    "threads "
    "from CPU 0 on. Helper threads that mostly sleep do not count, and neither do threads on the hardware "
    "threads of one "
    "core. 'jobcard report --threads' shows every binding.",
    judge};

}  // namespace jobcard::rules
