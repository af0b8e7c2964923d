
#include <algorithm>
#include <cmath>

#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

/// A core that spins has cycles and instructions that say nothing of memory, however they come out.
bool may_have_spun(const JobSummary& job, const Thresholds& limits) {
  const bool has_unwatched_teams =
      !job.openmp.work_percent && std::ranges::any_of(job.nodes, [](const Snapshot& node) {
        return std::ranges::any_of(node.threads,
                                   [](const ThreadRecord& thread) { return thread.role == "OpenMP"; });
      });
  return !job.mpi.unknown_because.empty() || job.mpi.percent > Figure(limits.memory_bound_spin_percent) ||
         has_unwatched_teams ||
         100 - job.openmp.work_percent.value_or(100) > limits.memory_bound_spin_percent ||
         job.efficiency.gpu_percent >= Figure(1) || !job.job.mark.empty();
}

/// Empty if the counters do not point to memory.
std::string signs_of_memory(const JobSummary& job, const Thresholds& limits) {
  const MeterSummary& meters = job.hardware.meters;
  const MeterRecord& totals = job.hardware.totals;
  // Two threads on a core each see all of its cycles.
  const double threads = std::clamp(job.cpu.core_percent.value_or(100) / 100, 1.0, 8.0);
  const Figure cycles = ratio(meters.cycles_per_instruction, threads);
  const std::string text =
      formatted("The job took {} cycles for each instruction", format_number(meters.cycles_per_instruction));
  if (!meters.memory_bytes_per_instruction)
    return cycles >= Figure(limits.memory_bound_cycles) ? text + ", so it probably waits for memory." : "";
  if (*meters.memory_bytes_per_instruction < limits.memory_bound_bytes) return "";
  // Traffic is the node's, so beside neighbours it can only speak against.
  if (ratio(as_figure(totals.job_cpu_us), as_figure(totals.node_busy_us)) < Figure(0.8))
    return cycles >= Figure(limits.memory_bound_cycles) ? text + ", so it probably waits for memory." : "";
  if (cycles < Figure(limits.memory_bound_cycles / 2)) return "";
  return formatted("{} and moved {} GB/s a node, so it waits for memory.", text,
                   format_number(meters.memory_gb_per_s));
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  const MeterSummary& meters = job.hardware.meters;
  const MeterRecord& totals = job.hardware.totals;
  // The counters are of user code, and must cover most of what the job did.
  const bool is_counted = ratio(as_seconds(totals.counted_cpu_us), job.cpu.used_s) >= Figure(0.6);
  if (!is_counted || job.cpu.mean_cpus < Figure(0.25) || !meters.base_clock_ghz || may_have_spun(job, limits))
    return std::nullopt;
  // What the governor set tells best whether the advice has been taken.
  const Figure set_ghz =
      product(ratio(as_figure(totals.clock_megacycles), as_figure(totals.clock_span_us)), 1000);
  if ((set_ghz ? set_ghz : meters.clock_ghz) < Figure(0.9 * *meters.base_clock_ghz)) return std::nullopt;
  const std::string signs = signs_of_memory(job, limits);
  if (signs.empty()) return std::nullopt;
  const double lower_ghz = std::floor(8 * *meters.base_clock_ghz + 1e-6) / 10;
  Finding finding{signs, formatted("A lower clock may then save energy at little cost in time. Try {} GHz "
                                   "instead of the nominal {}, and compare the runs",
                                   format_number(lower_ghz), format_number(meters.base_clock_ghz))};
  if (!is_slurm_job(job)) {
    finding.advice += ". Under Slurm:";
  } else {
    finding.advice += launcher_of(job) == Launcher::srun ? ":" : ". Only what srun starts gets it:";
  }
  finding.paste = {formatted("srun --cpu-freq={:.0f} ...", lower_ghz * 1e6)};
  constexpr double usual_saving = 0.05;
  finding.cost.core_s = usual_saving * job.cpu.used_s.value_or(0);
  return finding;
}

}  // namespace

extern const Rule memory_bound{
    "memory-bound",
    Judges::request,
    "",
    "The cores waited for memory, and could run slower",
    "Cores that mostly wait for memory finish hardly later at a lower clock, and draw less power. The sign "
    "is many cycles for each instruction, confirmed by the node's memory traffic where that can be read. "
    "Without it, long chains of divisions look the same, so keep the lower clock only if 'jobcard compare' "
    "shows a gain.\n"
    "Jobs that spend much time spinning in MPI or OpenMP or beside a GPU are not judged, nor are those that "
    "already run below the nominal frequency. Slurm sets a frequency only where the site allows the "
    "userspace governor and binds tasks to CPUs.",
    judge};

}  // namespace jobcard::rules
