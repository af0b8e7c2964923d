#include "collector/stalls.hpp"

#include <algorithm>
#include <utility>

#include "model/launchers.hpp"

namespace jobcard {
namespace {

/// Over less, the kernel's ticks would blur the shares of time that tell waiting from work.
constexpr std::int64_t shortest_window_us = 450 * millisecond_us;
constexpr std::int64_t shortest_kept_us = 900 * millisecond_us;
constexpr std::int64_t long_stall_us = 60 * second_us;
/// Above what a node's daemons send.
constexpr std::int64_t moving_bytes_per_s = mebibyte;

/// The job's living processes. They point into `sightings`.
std::vector<ProcessView> view_processes(const ProcessTree& tree, const std::vector<Sighting>& sightings,
                                        std::span<const ThreadRecord* const> threads) {
  std::vector<ProcessView> views;
  std::unordered_map<pid_t, std::size_t> positions;
  for (const auto& process : tree.processes()) {
    if (process->hidden) continue;
    // A sample lists the threads in the order of their processes.
    std::size_t count = 0;
    while (count < threads.size() && threads[count]->process_serial == process->record.serial) ++count;
    if (process->memory.high_water_bytes > 0) {
      if (!sightings.empty()) positions[process->pid] = views.size();
      views.push_back({*process, threads.first(count)});
    }
    threads = threads.subspan(count);
  }
  for (const Sighting& sighting : sightings) {
    const auto position = positions.find(sighting.handed.pid);
    if (position == positions.end()) continue;
    ProcessView& view = views[position->second];
    if (sighting.handed.segment.kind() == SegmentKind::mpi) view.mpi = &sighting;
    if (sighting.handed.segment.kind() == SegmentKind::threads) view.probed_threads = &sighting;
    if (sighting.handed.segment.kind() == SegmentKind::regions) view.regions = &sighting;
  }
  return views;
}

/// Whether a program of this name sleeps while its work is done where we do not look.
bool works_elsewhere(std::string_view name, bool whole_job) {
  return list_contains("docker,kubectl,sbatch,salloc,qsub,bsub", name) ||
         (!whole_job && list_contains("srun,ssh,rsh,pdsh,aprun,jsrun,flux", name));
}

/// A long stall gives way only to another, and none to the short ones of a job that is being killed.
bool replaces_kept(const RunRecord& run, std::int64_t start_unix_us, std::int64_t length_us) {
  if (!run.stall_start_unix_us || run.stall_start_unix_us == start_unix_us) return true;
  const std::int64_t kept_end_us = run.stall_end_unix_us.value_or(0);
  const std::int64_t kept_us = kept_end_us - *run.stall_start_unix_us;
  if (run.hang_kill_unix_us >= run.stall_start_unix_us) return length_us >= long_stall_us;
  if (kept_us < long_stall_us && start_unix_us - kept_end_us > 5 * second_us) return true;
  return length_us >= std::min(kept_us, long_stall_us);
}

}  // namespace

void Stalls::sample(Look& look, const ProcessTree& tree, Profiles& profiles, RunRecord& run) {
  gpus_.take_in(look.sample.gpus);
  for (const auto& process : tree.processes())
    seen_cpu_us_ += process->hidden ? 0 : process->own.cpu_us - process->own_before.cpu_us;
  if (const std::int64_t elapsed_us = look.time_us - judged_us_; elapsed_us >= shortest_window_us) {
    const std::vector<Sighting> sightings = profiles.sightings();
    const std::vector<ProcessView> views = view_processes(tree, sightings, look.sample.threads);
    const bool processes_advanced = processes_advance(look, views, elapsed_us);
    const bool gpus_worked = gpus_.take_verdict() || gpus_are_hidden();
    const bool others_worked = unseen_processes_work(look.sample, elapsed_us);
    const bool data_moved = node_moves_data(look.sample, elapsed_us);
    // We were suspended with the job, or have only now joined it.
    const bool was_away = judged_us_ == 0 ||
                          elapsed_us > 5 * second_us + std::min(run.interval_us.value_or(0), flush_period_us);
    judged_us_ = look.time_us;
    if (processes_advanced || gpus_worked || others_worked || data_moved || was_away)
      progress_us_ = judged_us_;
    if (stalled_us() >= shortest_kept_us) keep(views, profiles, run);
  }
  look.sample.job.stalled_us = stalled_us() > 0 ? look.time_us - progress_us_ : 0;
}

bool Stalls::take_wish_to_save() {
  const bool is_due =
      stalled_us() >= long_stall_us && saved_us_ <= progress_us_ && judged_us_ >= saved_us_ * 3 / 2;
  if (is_due) saved_us_ = judged_us_;
  return is_due;
}

bool Stalls::processes_advance(const Look& look, const std::vector<ProcessView>& views,
                               std::int64_t elapsed_us) {
  auto before = std::exchange(processes_, {});
  bool advanced = false;
  bool any_stopped = false;
  bool all_stopped = true;
  for (const ProcessView& view : views) {
    const TrackedProcess& process = view.process;
    advanced = advanced || works_elsewhere(process.stat.name, look.whole_job);
    // A launcher only passes on what its ranks do, and answers the scheduler's pings.
    if (is_part_of_launcher(process.stat.name)) continue;
    const std::int64_t serial = process.record.serial.value_or(0);
    processes_.insert(before.extract(serial));
    advanced =
        processes_[serial].advance(look.root, view, elapsed_us, gpus_.stuck_for(process.pid)) || advanced;
    any_stopped = any_stopped || process.stat.state == 'T';
    all_stopped = all_stopped && process.stat.state == 'T';
  }
  // A job that someone has suspended does not hang.
  return advanced || (any_stopped && all_stopped);
}

/// A cgroup also counts processes that hide from us. Slurm's start of a step shows there too, but only
/// briefly.
bool Stalls::unseen_processes_work(const Sample& sample, std::int64_t elapsed_us) {
  const std::int64_t seen_us = std::exchange(seen_cpu_us_, 0);
  const std::int64_t all_us = sample.job.cpu_us.value_or(0) - job_cpu_us_;
  job_cpu_us_ += all_us;
  windows_with_unseen_ = all_us - seen_us > (elapsed_us + seen_us) / 20 ? windows_with_unseen_ + 1 : 0;
  return windows_with_unseen_ > 2;
}

/// Transfers by RDMA, through sockets or in one long call show in no count of a process.
bool Stalls::node_moves_data(const Sample& sample, std::int64_t elapsed_us) {
  const MeterRecord& meters = sample.meters;
  Reading bytes = 0;
  for (const Reading& count :
       {sample.node.received_bytes, sample.node.sent_bytes, meters.infiniband_received_bytes,
        meters.infiniband_sent_bytes, meters.slingshot_received_bytes, meters.slingshot_sent_bytes,
        meters.lustre_read_bytes, meters.lustre_written_bytes, meters.nfs_read_bytes,
        meters.nfs_written_bytes})
    add_known(bytes, count);
  return *bytes - std::exchange(node_bytes_, *bytes) > moving_bytes_per_s * elapsed_us / second_us;
}

bool Stalls::gpus_are_hidden() const {
  return !gpus_.sees_any() &&
         std::ranges::any_of(gaps_, [](const GapRecord& gap) { return gap.source == gpu_gap; });
}

void Stalls::keep(const std::vector<ProcessView>& views, Profiles& profiles, RunRecord& run) const {
  const std::int64_t start_unix_us = run.start_unix_us.value_or(0) + progress_us_;
  if (!replaces_kept(run, start_unix_us, stalled_us())) return;
  const bool is_new = std::exchange(run.stall_start_unix_us, start_unix_us) != start_unix_us;
  run.stall_end_unix_us = start_unix_us + stalled_us();
  if (!is_new) return;  // Nothing has moved since.
  run.stall_gpus = gpus_.stuck();
  run.stall_gpu_power_mw = gpus_.most_stuck_power_mw();
  for (const ProcessView& view : views) {
    RankRecord* const rank = view.mpi != nullptr ? profiles.rank_of(*view.mpi) : nullptr;
    if (rank == nullptr) continue;
    Resident place = locate(view);
    rank->stall_start_unix_us = start_unix_us;
    rank->stall_call = std::move(place.call);
    rank->stall_region = std::move(place.region);
  }
}

Resident Stalls::locate(const ProcessView& view) const {
  const ProcessRecord& record = view.process.record;
  Resident resident{view.process.pid, record.rank, record.step};
  if (view.regions != nullptr) resident.region = open_regions(*view.regions);
  if (view.mpi == nullptr) return resident;
  const auto& segment = view.mpi->handed.segment.as<MpiSegment>();
  if (segment.started_ticks.acquire() != 0) resident.rank = segment.rank;
  const auto known = processes_.find(record.serial.value_or(0));
  resident.call =
      known != processes_.end() ? known->second.call(*view.mpi) : ProcessProgress().call(*view.mpi);
  return resident;
}

std::vector<Resident> Stalls::census(const ProcessTree& tree, const Profiles& profiles) const {
  const std::vector<Sighting> sightings = profiles.sightings();
  std::vector<Resident> residents;
  for (const ProcessView& view : view_processes(tree, sightings, {})) residents.push_back(locate(view));
  return residents;
}

}  // namespace jobcard
