
#include <cmath>
#include <unordered_set>

#include "findings/gpus.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/storage.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard::rules {
namespace {

/// Of the GPUs in use, from their first work to their last. Unknown if that is under half of the run: a long
/// phase without them is not a slow supply.
Figure percent_while_in_use(const JobSummary& job, double share_in_use) {
  double begin_s = 0;
  Figure first_s;
  double last_s = 0;
  double busy_s = 0;
  for (const JobSummary::Stretch& stretch : job.timeline) {
    const double share = stretch.gpu_percent.value_or(0) / 100 / share_in_use;
    if (share >= 0.01) {
      first_s = first_s.value_or(begin_s);
      last_s = stretch.end_s;
      busy_s += share * (stretch.end_s - begin_s);
    }
    begin_s = stretch.end_s;
  }
  if (!first_s || last_s - *first_s < job.job.elapsed_s.value_or(0) / 2) return std::nullopt;
  return percent_of(busy_s, last_s - *first_s);
}

/// Threads that never rested.
struct Saturated {
  double ready_s = 0;
  double cpu_s = 0;
  const ThreadRecord* example = nullptr;

  void add(const ThreadRecord& thread, double thread_ready_s) {
    ready_s += thread_ready_s;
    cpu_s += to_seconds(thread.cpu_us.value_or(0));
    if (example == nullptr || thread.cpu_us > example->cpu_us) example = &thread;
  }

  /// At a time. None unless they did much of the job's work.
  [[nodiscard]] double count_in(const JobSummary& job) const {
    return cpu_s < 0.45 * job.cpu.used_s.value_or(0)
               ? 0
               : std::round(ratio(ready_s, job.job.elapsed_s).value_or(0));
  }
};

/// Either the threads that drive GPUs, or the others. Runtimes' threads spin, and are neither.
Saturated find_saturated(const JobSummary& job, bool of_drivers, const Thresholds& limits) {
  Saturated found;
  for (const GpuNode& node : gpu_nodes(job)) {
    std::unordered_set<Reading> drivers;
    for (const auto& users : node.users) {
      for (const ProcessRecord* user : users) drivers.insert(user->pid);
    }
    for (const RankRecord& rank : node.node->ranks) drivers.insert(rank.pid);
    for (const ThreadRecord& thread : node.node->threads) {
      if (drivers.contains(thread.tid) != of_drivers || (thread.role != "Main" && thread.role != "Other"))
        continue;
      const double ready_s = to_seconds(thread.cpu_us.value_or(0)) + to_seconds(thread.wait_us.value_or(0));
      const double life_s = to_seconds(thread.time_us.value_or(0)) - to_seconds(thread.start_us.value_or(0));
      if (life_s >= 0.5 && 100 * ready_s >= limits.saturated_loader_percent * life_s)
        found.add(thread, ready_s);
    }
  }
  return found;
}

/// A driver spins while it waits for its GPU, but that explains only the time in which the GPU was busy.
std::optional<Finding> blame_drivers(const JobSummary& job, const Thresholds& limits) {
  if (!job.mpi.unknown_because.empty() || job.mpi.percent > Figure(100 - limits.saturated_loader_percent))
    return std::nullopt;
  const Saturated drivers = find_saturated(job, true, limits);
  if (drivers.count_in(job) < 1) return std::nullopt;
  return Finding{formatted("The thread that drives a GPU ('{}') was saturated, and no loader worker was.",
                           printable(drivers.example->name, 16)),
                 "If it loads the data itself, leave that to workers (num_workers in PyTorch), with a CPU "
                 "for each. Otherwise give each kernel more work, as with larger batches."};
}

std::optional<Finding> blame_workers(const JobSummary& job, double percent, const Thresholds& limits) {
  const Saturated workers = find_saturated(job, false, limits);
  const double count = workers.count_in(job);
  if (count < 1) return blame_drivers(job, limits);
  const double tasks = std::max(as_figure(job.job.ranks).value_or(1), 1.0);
  const double wanted = std::ceil(count / tasks * std::min(80 / percent, 4.0));
  Finding finding{formatted("{} on the CPU ('{}') {} saturated, and probably cannot load data fast enough.",
                            format_quantity(count, "worker", "workers"), printable(workers.example->name, 16),
                            count == 1 ? "was" : "were"),
                  formatted("Prepare the data beforehand, or try {} loader workers{} (num_workers in "
                            "PyTorch) with a CPU for each",
                            wanted, tasks > 1 ? " a rank" : "")};
  const double node_cpus = as_figure(job.hardware.totals.node_cpus).value_or(0);
  const double cpus_a_task =
      std::min(wanted + 1, std::floor(node_cpus * static_cast<double>(job.nodes.size()) / tasks));
  if (is_slurm_job(job) && job.requested.cpus &&
      cpus_a_task * tasks > static_cast<double>(*job.requested.cpus))
    finding.paste = {formatted("#SBATCH --cpus-per-task={}", cpus_a_task)};
  finding.advice += finding.paste.empty() ? "." : ":";
  return finding;
}

std::optional<Finding> blame_storage(const JobSummary& job, const Thresholds& limits) {
  const double percent = 100 * share_held_by_storage(job);
  const PlacedProcess waiter = process_with_most(job, &ProcessRecord::storage_wait_us);
  if (percent < limits.io_bound_percent || waiter.record == nullptr) return std::nullopt;
  return Finding{formatted("The job waited for I/O about {} of the time, most of all {}.",
                           format_percent(percent), name_process(job, waiter)),
                 "Copy the data to the node's own disk or to /dev/shm first, and pack small files into large "
                 "ones. More CPUs will not help."};
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  std::vector<GpuPlace> used;
  double known = 0;
  double percent_sum = 0;
  for (const GpuSummary& gpu : job.hardware.gpus) {
    known += gpu.figures.mean.utilization_millipercent ? 1 : 0;
    if (!is_used(job, gpu, limits)) continue;
    // One that is well fed shows that the others lack work, and not data.
    if (busy_percent(job, gpu) >= Figure(2 * limits.starved_gpu_percent)) return std::nullopt;
    used.push_back(place_of(gpu));
    percent_sum += busy_percent(job, gpu).value_or(0);
  }
  if (used.empty() || shows_others_gpus(job)) return std::nullopt;
  const auto count = static_cast<double>(used.size());
  const Figure percent = percent_while_in_use(job, count / known);
  if (!percent || *percent >= limits.starved_gpu_percent) return std::nullopt;
  std::optional<Finding> finding = blame_storage(job, limits);
  if (!finding) finding = blame_workers(job, *percent, limits);
  if (!finding) return std::nullopt;
  finding->evidence =
      formatted("{} {} busy only {} of the time. {}", name_gpus(job, used), count == 1 ? "was" : "were",
                format_percent(percent_sum / count), finding->evidence);
  finding->cost.gpu_s = (count - percent_sum / 100) * job.job.elapsed_s.value_or(0);
  return finding;
}

}  // namespace

extern const Rule starved_gpu{
    "starved-gpu",
    Judges::request,
    "io-bound,small-io,idle-cores,serial-phase,thread-imbalance,oversubscribed",
    "GPUs waited for their data",
    "The GPUs were used throughout, but for a small part of the time, while something that feeds them was at "
    "its limit: the job waited for storage, or its loader workers never rested, or the thread that drives a "
    "GPU did all the work itself. Each has its own remedy.\n"
    "Any saturated thread or process beside the one that drives a GPU is taken for a loader. The threads of "
    "OpenMP, MPI and the GPU's runtime are not, since they spin while they wait.",
    judge};

}  // namespace jobcard::rules
