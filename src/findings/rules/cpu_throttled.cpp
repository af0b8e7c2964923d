
#include <cmath>

#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  const Figure held_s = as_seconds(job.measured.job.throttled_us);
  const Figure quota = ratio(as_figure(job.measured.run.cpu_quota_millicpus), 1000);
  if (!held_s || !quota || !job.cpu.used_s || job.nodes.empty()) return std::nullopt;
  const Figure percent = percent_of(held_s, *held_s + *job.cpu.used_s);
  // The quota may be of a group that holds others too. Then it is not this job that used it up.
  const Figure cpus_a_node = ratio(job.cpu.mean_cpus, static_cast<double>(job.nodes.size()));
  if (percent < Figure(limits.throttled_percent) || cpus_a_node < *quota / 2) return std::nullopt;
  const double wanted = std::ceil(*cpus_a_node * (1 + *held_s / *job.cpu.used_s) - 0.1);
  Finding finding{
      formatted("A quota of {} held the job back for {} of the time that its threads wanted to run.",
                format_quantity(quota, "CPU", "CPUs"), format_percent(percent)),
      formatted("Raise the quota of the container or service to {} (docker run --cpus, CPUQuota=)",
                format_quantity(wanted, "CPU", "CPUs"))};
  if (*quota >= 1) {
    finding.advice += ", or start no more threads than it allows:";
    finding.paste = {
        formatted("export OMP_NUM_THREADS={}",
                  std::max(std::floor(*quota / static_cast<double>(job.job.ranks.value_or(1))), 1.0))};
  } else {
    finding.advice += ".";
  }
  finding.cost.core_s = *held_s;
  return finding;
}

}  // namespace

extern const Rule cpu_throttled{
    "cpu-throttled",
    Judges::behaviour,
    "idle-cores,oversubscribed,noisy-neighbour,threads-share-cpu,mpi-imbalance,mpi-bound,thread-imbalance",
    "A CPU quota held the job back",
    "A container or service can be limited to less CPU time than the CPUs that it sees. Programs then start "
    "a "
    "thread for each CPU, use the quota up early in every period, and stand still for the rest of it.",
    judge};

}  // namespace jobcard::rules
