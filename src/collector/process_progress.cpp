#include "collector/process_progress.hpp"

#include <algorithm>
#include <utility>

#include "segments/region_tree.hpp"
#include "segments/thread_segment.hpp"

namespace jobcard {
namespace {

/// Timers and watchdogs stay below this share of a CPU.
constexpr std::int64_t idle_cpu_divisor = 200;
constexpr std::int64_t idle_faults_per_s = 25;
/// The one that waits for the GPU, and its runtime's helpers.
constexpr std::int64_t threads_spinning_per_gpu = 3;

/// Whether a thread did nothing between its polls but loop or nap. Computations poll too.
bool only_polls(const LaneState& before, const LaneState& now, std::int64_t cpu_us, std::int64_t naps,
                std::int64_t elapsed_us) {
  constexpr std::int64_t longest_waking_us = 100;
  constexpr double longest_poll_us = 5;
  constexpr double longest_empty_loop_us = 0.4;
  if (cpu_us < elapsed_us / 2 && cpu_us <= naps * longest_waking_us) return true;
  const double each_us = static_cast<double>(cpu_us) / static_cast<double>(now.polls - before.polls);
  const double share_in_mpi =
      static_cast<double>(now.polls_ns - before.polls_ns) / 1000 / static_cast<double>(elapsed_us);
  return each_us <= longest_poll_us && each_us * (1 - share_in_mpi) <= longest_empty_loop_us;
}

/// The kernel's functions in which a thread waits for the next piece of a transfer.
bool is_wait_for_data(std::string_view function) {
  constexpr std::array<std::string_view, 10> starts{
      "sk_wait_data", "sk_stream_wait", "wait_woken",   "unix_stream", "sock_alloc_send",
      "io_schedule",  "folio_wait",     "wait_on_page", "rpc_wait",    "submit_bio_wait"};
  return std::ranges::any_of(starts, [&](std::string_view start) { return function.starts_with(start); });
}

std::vector<RegionReading> nodes_of(const Sighting& regions) {
  return read_region_nodes(regions.handed.segment.as<RegionSegment>(), regions.until_ticks());
}

bool is_programs_own(const RegionReading& node) { return node.kind > RegionKind::mpi; }

}  // namespace

std::string open_regions(const Sighting& regions) {
  constexpr std::size_t longest_path_bytes = 400;
  const std::vector<RegionReading> nodes = nodes_of(regions);
  std::string path;
  std::optional<std::size_t> innermost;
  for (std::size_t position = 0; position < nodes.size(); ++position) {
    const RegionReading& node = nodes[position];
    if (!node.is_open || (innermost && node.parent != *innermost)) continue;
    innermost = position;
    if (is_programs_own(node)) path.append(path.empty() ? "" : "/").append(node.name);
  }
  return path.size() > longest_path_bytes ? path.substr(path.size() - longest_path_bytes) : path;
}

bool ProcessProgress::advance(const SystemRoot& root, const ProcessView& view, std::int64_t elapsed_us,
                              std::int64_t stuck_gpus) {
  const std::int64_t before_us = std::exchange(cpu_us_, view.process.own.cpu_us);
  // What a process that is kept from every CPU would do cannot be told.
  if (before_us == cpu_us_) return view.process.stat.state == 'R';
  follow_threads(view);
  const bool moved = moves_data(view.process, elapsed_us);
  const bool communicated = view.mpi != nullptr && advances_in_mpi(*view.mpi, elapsed_us);
  if (before_us < 0 || moved || communicated) return true;
  if (view.probed_threads != nullptr) excuse_openmp_waits(*view.probed_threads);
  const std::int64_t excused_us = elapsed_us * stuck_gpus * threads_spinning_per_gpu * 11 / 10;
  if (work_us(cpu_us_ - before_us) - excused_us > elapsed_us / idle_cpu_divisor) return true;
  const auto is_starved = [&](const auto& entry) {
    return !entry.second.waits && entry.second.more_queued_us > elapsed_us * 9 / 10;
  };
  if (stuck_gpus == 0 && std::ranges::any_of(threads_, is_starved)) return true;
  return (view.regions != nullptr && advances_in_regions(*view.regions)) ||
         is_woken_by_data(root, view.process.pid);
}

bool ProcessProgress::moves_data(const TrackedProcess& process, std::int64_t elapsed_us) {
  const IoCounts io = process.io.value_or(IoCounts{});
  const CpuUsage& children = process.stat.reaped_children;
  const std::int64_t moved = io.read_bytes + io.written_bytes + io.storage_read_bytes +
                             io.storage_written_bytes + process.own.split.major_faults +
                             children.minor_faults;
  const std::int64_t faults = process.own.split.minor_faults;
  const bool grew =
      (faults - std::exchange(minor_faults_, faults)) * second_us > idle_faults_per_s * elapsed_us;
  // One long call, such as fsync, shows only by waking now and then from its waits for storage.
  return std::exchange(moved_, moved) != moved || grew || process.stat.state == 'D';
}

void ProcessProgress::follow_threads(const ProcessView& view) {
  for (auto& [tid, thread] : threads_) thread.more_cpu_us = -1;
  for (const ThreadRecord* record : view.threads) {
    Thread& thread = threads_[static_cast<pid_t>(record->tid.value_or(0))];
    const std::int64_t cpu_us = record->cpu_us.value_or(0);
    const std::int64_t naps = record->voluntary_switches.value_or(0);
    thread = {cpu_us,
              naps,
              std::max<std::int64_t>(cpu_us - thread.cpu_us, 0),
              naps - thread.naps,
              record->openmp_work_us,
              record->openmp_work_us != thread.openmp_work_us,
              record->role == "MPI",
              record->wait_us.value_or(0),
              record->wait_us.value_or(0) - thread.queued_us};
  }
  std::erase_if(threads_, [](const auto& entry) { return entry.second.more_cpu_us < 0; });
}

bool ProcessProgress::advances_in_mpi(const Sighting& mpi, std::int64_t elapsed_us) {
  const auto& segment = mpi.handed.segment.as<MpiSegment>();
  const std::vector<LaneState> before = std::exchange(lanes_, read_lane_states(segment, mpi.clock));
  polls_with_ = {};
  if (before.size() != lanes_.size()) return true;
  for (std::size_t at = 0; at < lanes_.size(); ++at) {
    const LaneState& lane = lanes_[at];
    if (lane.returns != before[at].returns) return true;
    // In a pid namespace only the first thread can be told.
    const bool is_first = lane.tid == segment.header.pid;
    const auto found = threads_.find(is_first ? mpi.handed.pid : lane.tid);
    if (found == threads_.end() || (!is_first && segment.header.pid != mpi.handed.pid)) continue;
    Thread& thread = found->second;
    if (lane.is_inside && lane.since == before[at].since) {
      thread.waits = true;
    } else if (lane.polls > before[at].polls) {
      thread.waits = only_polls(before[at], lane, thread.more_cpu_us, thread.more_naps, elapsed_us);
      if (thread.waits) polls_with_ = lane.function;
    }
  }
  return false;
}

void ProcessProgress::excuse_openmp_waits(const Sighting& probed_threads) {
  const auto& segment = probed_threads.handed.segment.as<ThreadSegment>();
  for (const LiveThread& live :
       std::span(segment.live).first(std::min<std::size_t>(segment.slots_used, segment.live.size()))) {
    const auto found = threads_.find(live.tid.acquire());
    // A thread whose work was never timed may belong to a runtime that tells us nothing.
    if (found == threads_.end() || !found->second.openmp_work_us || found->second.did_openmp_work) continue;
    if (live.role.get() == ThreadRole::openmp || live.team_members.get() > 0) found->second.waits = true;
  }
}

std::int64_t ProcessProgress::work_us(std::int64_t process_cpu_us) const {
  std::int64_t all_us = 0;
  std::int64_t working_us = 0;
  for (const auto& [tid, thread] : threads_) {
    all_us += thread.more_cpu_us;
    if (!thread.waits) working_us += thread.more_cpu_us;
  }
  // The rest is of threads that came and went, but for a margin: those that run are counted only at ticks.
  return working_us +
         std::max<std::int64_t>(process_cpu_us - all_us - all_us / 5 - (all_us > 0 ? tick_us() : 0), 0);
}

/// Linux counts no bytes of `recv` and `send`.
bool ProcessProgress::is_woken_by_data(const SystemRoot& root, pid_t pid) const {
  int readings_left = 8;
  return std::ranges::any_of(threads_, [&](const auto& entry) {
    const auto& [tid, thread] = entry;
    return thread.more_cpu_us > 0 && !thread.waits && readings_left-- > 0 &&
           is_wait_for_data(read_once(root, thread_path(pid, tid, "wchan")).value_or(""));
  });
}

bool ProcessProgress::advances_in_regions(const Sighting& regions) {
  std::uint64_t events = 0;
  for (const RegionReading& node : nodes_of(regions)) {
    if (is_programs_own(node))
      events += static_cast<std::uint64_t>(node.calls) + static_cast<std::uint64_t>(node.inner_ends);
  }
  return std::exchange(region_events_, events) != events;
}

std::string_view ProcessProgress::call(const Sighting& mpi) const {
  for (const LaneState& lane : read_lane_states(mpi.handed.segment.as<MpiSegment>(), mpi.clock)) {
    if (lane.is_inside) return lane.function;
  }
  return polls_with_;
}

}  // namespace jobcard
