#include "findings/storage.hpp"

#include <unordered_map>
#include <utility>

#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard {
namespace {

/// The longest that any thread ran or was ready to, without its time in MPI.
double busiest_thread_s(const Snapshot& node) {
  std::unordered_map<Reading, double> mpi_s_by_pid;
  for (const RankRecord& rank : node.ranks) mpi_s_by_pid[rank.pid] += as_seconds(rank.mpi_us).value_or(0);
  double most_s = 0;
  for (const ThreadRecord& thread : node.threads) {
    if (thread.role == "MPI" || thread.role == "GPU") continue;  // They poll.
    const auto rank = mpi_s_by_pid.find(thread.tid);
    const double ready_s = to_seconds(thread.cpu_us.value_or(0)) + to_seconds(thread.wait_us.value_or(0));
    most_s = std::max(most_s, ready_s - (rank != mpi_s_by_pid.end() ? rank->second : 0));
  }
  return most_s;
}

/// Waiting, as a share of waiting and working. A wait counts when it is seen, which may be some samples
/// later, so stretches are taken together until they hold enough of those.
double held_s(const JobSummary& job) {
  const double least_s = 8 * as_seconds(job.measured.run.interval_us).value_or(1);
  double total_s = 0;
  double begin_s = 0;
  double length_s = 0;
  double waiting_s = 0;
  double working_s = 0;
  for (const JobSummary::Stretch& stretch : job.timeline) {
    const double own_s = stretch.end_s - std::exchange(begin_s, stretch.end_s);
    length_s += own_s;
    waiting_s += own_s * stretch.threads_waiting_for_storage.value_or(0);
    working_s +=
        own_s * stretch.busy_cpus.value_or(0) * std::max(1 - stretch.mpi_percent.value_or(0) / 100, 0.0);
    if (length_s < least_s && &stretch != &job.timeline.back()) continue;
    total_s += length_s * ratio(waiting_s, std::max(waiting_s + working_s, length_s)).value_or(0);
    length_s = waiting_s = working_s = 0;
  }
  return total_s;
}

}  // namespace

PlacedProcess process_with_most(const JobSummary& job, Reading ProcessRecord::* figure) {
  PlacedProcess found;
  Reading most = 0;
  for (const Snapshot& node : job.nodes) {
    for (const ProcessRecord& process : node.processes) {
      if (process.*figure <= most) continue;
      most = process.*figure;
      found = {&node, &process};
    }
  }
  return found;
}

std::string name_process(const JobSummary& job, PlacedProcess process) {
  const ProcessRecord& record = *process.record;
  const std::string name = printable(record.name, 16);
  return (record.rank ? formatted("rank {} ({})", *record.rank, name)
                      : formatted("'{}' (pid {})", name, record.pid.value_or(0))) +
         on_node(job, process.node->run.node);
}

double share_held_by_storage(const JobSummary& job) {
  const double elapsed_s = job.job.elapsed_s.value_or(0);
  if (elapsed_s <= 0) return 0;
  // A step's timeline is the whole job's, but its processes are its own.
  double waited_s = 0;
  double busiest_s = 0;
  for (const Snapshot& node : job.nodes) {
    for (const ProcessRecord& process : node.processes)
      waited_s += to_seconds(process.storage_wait_us.value_or(0));
    busiest_s = std::max(busiest_s, busiest_thread_s(node));
  }
  const double cpus_working = job.cpu.available_percent.value_or(0) * (1 - job.mpi.percent.value_or(0) / 100);
  const double room =
      1 - std::max({busiest_s / elapsed_s, cpus_working / 100, job.efficiency.gpu_percent.value_or(0) / 100});
  return std::max(std::min({held_s(job) / elapsed_s, waited_s / elapsed_s, room}), 0.0);
}

}  // namespace jobcard
