
#include <utility>

#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard::rules {
namespace {

constexpr double most_serial_cpus = 1.3;
constexpr double least_parallel_cpus = 1.6;

struct Phase {
  double from_s = 0;
  double to_s = 0;
  double cpu_s = 0;

  [[nodiscard]] double length_s() const { return to_s - from_s; }
};

/// One CPU that feeds a GPU is no serial phase.
Phase longest_serial_phase(const JobSummary& job) {
  constexpr double idle_gpu_percent = 10;
  Phase longest;
  Phase current;
  for (const JobSummary::Stretch& stretch : job.timeline) {
    if (!stretch.busy_cpus || *stretch.busy_cpus > most_serial_cpus ||
        stretch.gpu_percent > Figure(idle_gpu_percent)) {
      current = {stretch.end_s, stretch.end_s};
      continue;
    }
    current.cpu_s += *stretch.busy_cpus * (stretch.end_s - current.to_s);
    current.to_s = stretch.end_s;
    if (current.length_s() > longest.length_s()) longest = current;
  }
  return longest;
}

/// The process that can have done the phase's work, if there is only one name for it.
std::string who_ran(const JobSummary& job, const Phase& phase) {
  std::string name;
  for (const Snapshot& node : job.nodes) {
    for (const ProcessRecord& process : node.processes) {
      const double overlap_s = std::min(as_seconds(process.time_us).value_or(0), phase.to_s) -
                               std::max(as_seconds(process.start_us).value_or(0), phase.from_s);
      if (overlap_s < phase.length_s() / 2 || as_seconds(process.cpu_us) < Figure(phase.cpu_s / 2)) continue;
      if (!name.empty() && name != process.name) return "";
      name = process.name;
    }
  }
  return name.empty() || !job.job.mark.empty() ? "" : ", by " + printable(name);
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  constexpr double least_parallel_percent = 10;
  const Phase phase = longest_serial_phase(job);
  if (phase.length_s() < std::max(limits.least_s(limits.serial_s), 1.0) ||
      phase.cpu_s < phase.length_s() / 2 ||
      percent_of(phase.length_s(), job.job.elapsed_s) < Figure(limits.serial_percent))
    return std::nullopt;
  // Threads that were kept from their CPUs are not serial.
  if (as_seconds(job.measured.job.wait_us) > Figure(phase.length_s() / 2)) return std::nullopt;
  Phase parallel;
  double begin_s = 0;
  for (const JobSummary::Stretch& stretch : job.timeline) {
    const double length_s = stretch.end_s - std::exchange(begin_s, stretch.end_s);
    if (stretch.busy_cpus < Figure(least_parallel_cpus)) continue;
    parallel.to_s += length_s;
    parallel.cpu_s += *stretch.busy_cpus * length_s;
  }
  if (percent_of(parallel.length_s(), job.job.elapsed_s) < Figure(least_parallel_percent) ||
      parallel.length_s() <= 0)
    return std::nullopt;
  const double cpus = parallel.cpu_s / parallel.length_s();
  Finding finding{
      formatted("From {} to {}, {} of the run, one CPU was used{}. The parallel part keeps {:.0f} busy.",
                phase.from_s < 1 ? "the start" : format_duration(phase.from_s), format_duration(phase.to_s),
                format_percent(percent_of(phase.length_s(), job.job.elapsed_s)), who_ran(job, phase), cpus),
      "Make that part parallel, or run it apart, on one CPU."};
  if (is_slurm_job(job)) {
    const bool comes_first = phase.from_s < job.job.elapsed_s.value_or(0) - phase.to_s;
    const char* const serial = "--ntasks=1 --cpus-per-task=1 serial.sh";
    finding.advice = "Make that part parallel, or move it to a job of its own:";
    finding.paste = {formatted("first=$(sbatch --parsable {})", comes_first ? serial : "parallel.sh"),
                     formatted("sbatch -d afterok:$first {}", comes_first ? "parallel.sh" : serial)};
  }
  finding.cost.core_s = as_figure(job.requested.cpus).value_or(cpus) * phase.length_s() - phase.cpu_s;
  return finding.cost.core_s > 0 ? std::optional(finding) : std::nullopt;
}

}  // namespace

extern const Rule serial_phase{"serial-phase",
                               Judges::behaviour,
                               "idle-cores,idle-nodes",
                               "A parallel job runs on one CPU for a long stretch",
                               "Reading input, building a mesh or compressing results often runs on one CPU "
                               "while the job holds all the others. "
                               "More CPUs shorten only the parallel part, and make this one dearer.\n"
                               "'jobcard mark NAME' before each part of a script gives each its own figures. "
                               "Where the other ranks spin in MPI "
                               "meanwhile, the finding is mpi-imbalance.",
                               judge};

}  // namespace jobcard::rules
