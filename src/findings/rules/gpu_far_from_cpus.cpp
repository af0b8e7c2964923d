
#include <algorithm>
#include <map>

#include "findings/gpus.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/cpu_set.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard::rules {
namespace {

bool overlap(const CpuSet& near, const std::string& list) {
  const std::vector<int> cpus = CpuSet::parse(list).members();
  return cpus.empty() || std::ranges::any_of(cpus, [&](int cpu) { return near.contains(cpu); });
}

struct Distant {
  const GpuSummary* gpu;
  std::string cpus;
  Reading rank;
};

/// Unknown for a GPU whose list names none of the node's CPUs, as in some virtual machines.
std::optional<CpuSet> cpus_near(const GpuNode& node, const GpuSummary& gpu) {
  CpuSet near = CpuSet::parse(gpu.figures.mean.cpus_near);
  if (near.count() == 0 || node.node->meters.empty() ||
      near.members().front() >= node.node->meters.front().node_cpus)
    return std::nullopt;
  return near;
}

/// A process that uses several GPUs cannot be near them all, so one is enough.
std::vector<Distant> find_distant(const JobSummary& job, const GpuNode& node, const Thresholds& limits) {
  std::map<Reading, std::optional<Distant>> by_process;
  const auto take = [&](Reading serial, const CpuSet& near, Distant use) {
    const auto entry = by_process.try_emplace(serial, use).first;
    if (overlap(near, use.cpus)) entry->second.reset();
  };
  for (std::size_t at = 0; at < node.gpus.size(); ++at) {
    const GpuSummary& gpu = node.gpus[at];
    const std::optional<CpuSet> near = cpus_near(node, gpu);
    if (!is_used(job, gpu, limits)) continue;
    if (!near) return {};
    if (node.users[at].empty()) take({}, *near, {&gpu, node.node->run.cpus_available, {}});
    for (const ProcessRecord* user : node.users[at])
      take(user->serial, *near, {&gpu, user->cpus_allowed, user->rank});
  }
  std::vector<Distant> distant;
  for (auto& [serial, use] : by_process) {
    if (use) distant.push_back(std::move(*use));
  }
  return distant;
}

void advise(Finding& finding, const JobSummary& job, const GpuNode& node, const Distant& first) {
  const CpuSet near = CpuSet::parse(first.gpu->figures.mean.cpus_near);
  const Launcher launcher = launcher_of(job);
  if (is_slurm_job(job) && !overlap(near, node.node->run.cpus_available)) {
    finding.advice = "Ask for CPUs beside the GPUs:";
    finding.paste = {"#SBATCH --gres-flags=enforce-binding"};
  } else if (launcher == Launcher::srun) {
    finding.advice = "Give each rank the GPU beside its CPUs:";
    finding.paste = {"srun --gpu-bind=closest ..."};
  } else if (launcher == Launcher::none && !is_slurm_job(job)) {
    finding.advice = "Run it on the CPUs beside its GPU:";
    finding.paste = {"taskset -c " + near.list() + " PROGRAM"};
  } else {
    finding.advice =
        "Bind each process to the CPUs beside its GPU. 'jobcard report --format json' has them in cpus_near.";
  }
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  if (shows_others_gpus(job)) return std::nullopt;
  Finding finding;
  std::size_t count = 0;
  for (const GpuNode& node : gpu_nodes(job)) {
    for (const Distant& use : find_distant(job, node, limits)) {
      if (use.rank) finding.ranks.push_back(*use.rank);
      if (++count > 1) continue;
      finding.evidence =
          formatted("{} ran on CPUs {}, but its GPU {}{} is attached to CPUs {}.",
                    use.rank ? formatted("Rank {}", *use.rank) : "The program", printable(use.cpus, 24),
                    place_of(*use.gpu).index, on_node(job, use.gpu->node),
                    printable(use.gpu->figures.mean.cpus_near, 24));
      advise(finding, job, node, use);
    }
  }
  if (count == 0) return std::nullopt;
  if (count > 1) finding.evidence += formatted(" In all, {} processes were far from their GPUs.", count);
  std::ranges::sort(finding.ranks);
  finding.ranks.erase(std::ranges::unique(finding.ranks).begin(), finding.ranks.end());
  constexpr double usual_loss = 0.05;
  finding.cost.gpu_s = usual_loss * static_cast<double>(std::min(count, job.hardware.gpus.size())) *
                       job.job.elapsed_s.value_or(0);
  return finding;
}

}  // namespace

extern const Rule gpu_far_from_cpus{
    "gpu-far-from-cpus",
    Judges::request,
    "",
    "A process ran far from its GPU",
    "Each GPU is attached to one socket or NUMA node. A process that may run on none of those CPUs sends "
    "every copy and kernel launch across the link between them. That matters most to programs that copy much "
    "or launch many short kernels. The loss is not measured, and is ranked as 5% of the GPU's time.",
    judge};

}  // namespace jobcard::rules
