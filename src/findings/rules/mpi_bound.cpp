
#include "findings/balance.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard::rules {
namespace {

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  const auto balance = find_balance(job);
  if (!balance || job.mpi.functions.empty() ||
      100 * balance->communication_share < limits.communication_percent)
    return std::nullopt;
  const MpiSummary::Function& longest = job.mpi.functions.front();
  const Figure bytes_each = ratio(as_figure(longest.bytes), as_figure(longest.calls));
  const Figure each_s = ratio(longest.total_s, as_figure(longest.calls));
  Finding finding{
      formatted("The ranks spent {} of their time in MPI, where CPUs look busy and do no work. "
                "The most was in {}: {} {}{}, {} each.",
                format_percent(job.mpi.percent), printable(longest.name),
                format_count(as_figure(longest.calls)), longest.calls == 1 ? "call" : "calls",
                bytes_each > Figure(0) ? " of " + format_bytes(bytes_each) : "", format_brief(each_s)),
      "The problem is too small for so many ranks, or it sends too often. Try half of them, and "
      "see with 'jobcard compare':",
      {launch_line(job, std::ssize(job.mpi.ranks) / 2)},
      share_of_job(job, balance->communication_share)};
  // A deadlock looks like this until it is old enough for suspected-hang.
  if (each_s > product(job.job.elapsed_s, 0.5)) {
    finding.advice =
        "One call took most of the run, so the ranks may be waiting for each other. While the job runs, see "
        "where they are:";
    finding.paste = {"jobcard stacks " + target_of(job)};
  }
  return finding;
}

}  // namespace

extern const Rule mpi_bound{
    "mpi-bound",
    Judges::behaviour,
    "idle-cores",
    "Even the busiest rank spends most of its time in MPI",
    "Each rank has too little to compute for what it must exchange, so more ranks will not make the job "
    "faster. "
    "Ranks spin inside MPI, which is why accounting shows such a job at full CPU efficiency.\n"
    "Many short calls point to latency: send fewer and larger messages. Few long ones point to bandwidth, or "
    "to "
    "ranks that take turns at being late. Time in MPI-IO does not count.",
    judge};

}  // namespace jobcard::rules
