
#include "findings/rule.hpp"
#include "findings/storage.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

/// What calls of files explain of a process's time in the kernel and of its waits.
double lost_s(const ProcessRecord& process) {
  constexpr double dearest_call_s = 20e-6;
  constexpr double longest_wait_s = 20e-3;
  const double calls = as_figure(process.small_file_calls).value_or(0);
  const double all_calls =
      as_figure(process.read_calls).value_or(0) + as_figure(process.write_calls).value_or(0);
  const double all_bytes =
      as_figure(process.read_bytes).value_or(0) + as_figure(process.written_bytes).value_or(0);
  if (calls < all_calls / 4) return 0;
  // A log's short lines are not what a process waits for if it also moves much more, or maps its data.
  const bool moves_little_else = as_figure(process.small_file_bytes).value_or(0) >= all_bytes / 4 &&
                                 as_figure(process.storage_read_bytes).value_or(0) <= 4 * all_bytes;
  const double kernel_s = std::min(to_seconds(process.system_us.value_or(0)), calls * dearest_call_s);
  const double waited_s = std::min(to_seconds(process.storage_wait_us.value_or(0)), calls * longest_wait_s);
  // The kernel needs some time for the bytes themselves, however they come.
  const bool tiny = as_figure(process.small_file_bytes).value_or(0) <= calls * 1024;
  return (tiny ? kernel_s : 0) + (moves_little_else ? waited_s : 0);
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  double all_lost_s = 0;
  double waited_s = 0;
  double calls = 0;
  double bytes = 0;
  for (const Snapshot& node : job.nodes) {
    for (const ProcessRecord& process : node.processes) {
      waited_s += to_seconds(process.storage_wait_us.value_or(0));
      const double own_s = lost_s(process);
      if (own_s <= 0) continue;
      all_lost_s += own_s;
      calls += as_figure(process.small_file_calls).value_or(0);
      bytes += as_figure(process.small_file_bytes).value_or(0);
    }
  }
  const double elapsed_s = job.job.elapsed_s.value_or(0);
  const double kernel_share = ratio(job.cpu.system_s, job.cpu.used_s).value_or(0);
  const double working_s = job.cpu.used_s.value_or(0) * (1 - job.mpi.percent.value_or(0) / 100);
  const double ready_s = std::max(waited_s + working_s, elapsed_s / 4);
  // Waits behind other work cost nothing.
  const double share = std::min(all_lost_s / ready_s, share_held_by_storage(job) + kernel_share);
  const PlacedProcess most = process_with_most(job, &ProcessRecord::small_file_calls);
  if (most.record == nullptr || calls <= 0 || 100 * share < limits.small_io_percent ||
      !job.job.mark.empty() || share * elapsed_s < limits.least_s(limits.least_io_loss_s))
    return std::nullopt;
  return Finding{formatted("The job read or wrote files in at least {} calls of {} on average, most of "
                           "them by {}. That took about {} of its working time.",
                           format_count(calls), format_bytes(bytes / calls), name_process(job, most),
                           format_percent(100 * share)),
                 "Read and write in pieces of 1 MiB or more: use a buffer (setvbuf in C, buffering= in "
                 "Python), and do not flush or sync after each record.",
                 {},
                 share_of_job(job, share * std::min(ready_s / elapsed_s, 1.0))};
}

}  // namespace

extern const Rule small_io{
    "small-io",
    Judges::behaviour,
    "io-bound,idle-cores,serial-phase,thread-imbalance,mpi-imbalance,mpi-bound",
    "Files were read or written in tiny pieces",
    "Each read or write has a fixed price, and on a shared file system it may be a request to a server that "
    "everyone needs. The same bytes in large pieces cost far less.\n"
    "Calls count only if they were found to be of files, so messages through pipes and sockets never do. "
    "Files that are open for less than a sample are missed; if the job waits for those, io-bound is "
    "reported.",
    judge};

}  // namespace jobcard::rules
