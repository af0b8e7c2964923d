
#include "findings/rule.hpp"
#include "findings/storage.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  const double share = share_held_by_storage(job);
  const PlacedProcess waiter = process_with_most(job, &ProcessRecord::storage_wait_us);
  if (100 * share < limits.io_bound_percent || waiter.record == nullptr || !job.job.mark.empty() ||
      share * job.job.elapsed_s.value_or(0) < limits.least_s(limits.least_io_loss_s))
    return std::nullopt;
  Finding finding{
      formatted("The job waited for storage about {} of the time; {} waited longest, {}.",
                format_percent(100 * share), name_process(job, waiter),
                format_duration(as_seconds(waiter.record->storage_wait_us))),
      "Keep the files that it works on in the node's own disk or /dev/shm, and copy them in and out once. Or "
      "read and write less often, in fewer and larger files. More CPUs will not help."};
  const JobRecord& totals = job.measured.job;
  if (std::max(totals.storage_read_bytes, totals.storage_written_bytes) >= mebibyte) {
    finding.evidence +=
        formatted(" It fetched {} and stored {}.", format_bytes(as_figure(totals.storage_read_bytes)),
                  format_bytes(as_figure(totals.storage_written_bytes)));
  }
  finding.cost = share_of_job(job, share);
  return finding;
}

}  // namespace

extern const Rule io_bound{"io-bound",
                           Judges::behaviour,
                           "idle-cores,serial-phase,thread-imbalance,mpi-imbalance,mpi-bound",
                           "The job stood still for storage",
                           "The job's own threads were blocked on disks or file servers for much of the run, "
                           "and nothing else of it worked meanwhile. Reading or writing in the background of "
                           "a busy computation is no fault, and other jobs' waits are never counted.\n"
                           "The wait is estimated from samples of the threads' states. It misses "
                           "asynchronous I/O, and file systems whose waits look like any other sleep.",
                           judge};

}  // namespace jobcard::rules
