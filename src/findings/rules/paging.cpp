
#include <cmath>

#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/storage.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

/// A mapped file that is read once faults just as much, and more memory would not help it.
bool fetches_again(const Snapshot& node) {
  const JobRecord& job = node.job;
  const double fetched_bytes = as_figure(job.storage_read_bytes).value_or(0);
  const double swap_bytes = as_figure(node.job_levels.maximum.swap_bytes).value_or(0);
  constexpr double longest_fault_s = 0.1;
  if (as_figure(job.major_faults).value_or(0) * longest_fault_s <
          to_seconds(job.storage_wait_us.value_or(0)) ||
      fetched_bytes < 2 * as_figure(job.read_bytes).value_or(0) || job.major_faults < 50)
    return false;
  // What an earlier job dropped counts as fetched again too, but only once.
  const double held_bytes = as_figure(job.memory_peak_bytes).value_or(0) +
                            as_figure(node.job_levels.maximum.cache_bytes).value_or(0);
  return swap_bytes > std::max(held_bytes / 20, double{mebibyte}) ||
         as_figure(job.refetched_bytes) > std::max(fetched_bytes / 2, held_bytes);
}

void advise(Finding& finding, const JobSummary& job, const Snapshot& node) {
  const JobRecord& most = node.job_levels.maximum;
  const double peak_bytes = as_figure(node.job.memory_peak_bytes).value_or(0);
  const Figure limit_bytes = as_figure(node.run.memory_limit_bytes);
  if (!limit_bytes ||
      (most.cache_bytes && peak_bytes + static_cast<double>(*most.cache_bytes) < 0.7 * *limit_bytes)) {
    finding.advice = "The node ran short of memory. Use one with more, or with fewer other programs on it.";
    return;
  }
  const double fetched_bytes = as_figure(node.job.storage_read_bytes).value_or(0);
  const double fetched_once_bytes =
      std::max(fetched_bytes - as_figure(node.job.refetched_bytes).value_or(fetched_bytes), 0.0);
  const double wanted_bytes = std::max(
      1.25 * (peak_bytes + as_figure(most.swap_bytes).value_or(0) + fetched_once_bytes), 2 * *limit_bytes);
  finding.advice = formatted("Its data does not fit in the limit of {}. ", format_bytes(limit_bytes));
  if (wanted_bytes > as_figure(node.node.memory_total_bytes)) {
    finding.advice += "Use nodes with more memory, or spread the data over more nodes.";
  } else if (is_slurm_job(job)) {
    finding.advice += "Try more:";
    finding.paste = {formatted("#SBATCH --mem={:.0f}M", std::ceil(wanted_bytes / mebibyte))};
  } else {
    finding.advice += formatted("Try {}.", format_bytes(wanted_bytes));
  }
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  const double share = share_held_by_storage(job);
  if (100 * share < limits.paging_percent ||
      share * job.job.elapsed_s.value_or(0) < limits.least_s(limits.least_io_loss_s))
    return std::nullopt;
  const Snapshot* worst = nullptr;
  for (const Snapshot& node : job.nodes) {
    if (fetches_again(node) && (worst == nullptr || node.job.storage_wait_us > worst->job.storage_wait_us))
      worst = &node;
  }
  if (worst == nullptr) return std::nullopt;
  const Reading swap_bytes = worst->job_levels.maximum.swap_bytes;
  Finding finding;
  finding.evidence = formatted(
      "The job waited for its own pages about {} of the time. It had {} major page faults{}, and {}.",
      format_percent(100 * share), format_count(as_figure(worst->job.major_faults)),
      on_node(job, worst->run.node),
      swap_bytes > mebibyte ? "up to " + format_bytes(as_figure(swap_bytes)) + " in swap"
                            : "fetched " + format_bytes(as_figure(worst->job.refetched_bytes)) +
                                  " again that had been dropped");
  advise(finding, job, *worst);
  finding.cost = share_of_job(job, share);
  return finding;
}

}  // namespace

extern const Rule paging{
    "paging",
    Judges::behaviour,
    "io-bound,starved-gpu,memory-unused,idle-cores,serial-phase,thread-imbalance,mpi-imbalance,mpi-bound",
    "The job waited for pages that did not fit in memory",
    "When memory is short, the kernel swaps pages out or drops those of mapped files, and the job waits each "
    "time that it needs one again. Mapped files are not part of the card's figure for memory, so that may "
    "look low all the same.\n"
    "A file that is mapped and read once is not paging. Without swap, telling the two apart takes a cgroup "
    "of the job's own; otherwise io-bound is reported.",
    judge};

}  // namespace jobcard::rules
