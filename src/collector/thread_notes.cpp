#include "collector/thread_notes.hpp"

#include <cmath>
#include <cstring>

namespace jobcard {
namespace {

void note_role_and_work(ThreadRecord& row, ThreadRole role, std::int64_t work_ticks,
                        const Sighting& sighting) {
  constexpr std::array<const char*, 4> names{"Other", "OpenMP", "MPI", "GPU"};
  const char* const name =
      row.tid == row.pid ? "Main" : names.at(static_cast<std::size_t>(role) % names.size());
  if (row.role != name) row.role = name;
  if (sighting.handed.segment.as<ThreadSegment>().work_is_incomplete.get() != 0) {
    row.openmp_work_us.reset();
  } else if (work_ticks > 0) {
    row.openmp_work_us = std::max(row.openmp_work_us, Reading(sighting.clock.length_ns(work_ticks) / 1000));
  }
}

std::int64_t ticks_since(std::int64_t since_ticks, const Sighting& sighting) {
  return since_ticks > 0 ? within_reason(std::max(sighting.until_ticks(), since_ticks) - since_ticks) : 0;
}

std::int64_t work_ticks_of(const LiveThread& thread, const Sighting& sighting) {
  const std::int64_t done_ticks = within_reason(thread.work_ticks.acquire());
  return done_ticks + ticks_since(thread.working_since_ticks.get(), sighting);
}

std::span<const LiveThread> live_threads(const ThreadSegment& segment) {
  return {segment.live.data(), std::min<std::size_t>(segment.slots_used, segment.live.size())};
}

void note_live(ThreadRecord& row, const LiveThread& thread, const Sighting& sighting) {
  note_role_and_work(row, thread.role.get(), work_ticks_of(thread, sighting), sighting);
}

/// Replaces an estimate of the time after its last sample, keeping the split that was seen.
void note_cpu(ThreadRecord& row, std::int64_t cpu_us, Reading system_us) {
  const auto seen_us = static_cast<double>(row.user_us.value_or(0) + row.system_us.value_or(0));
  if (!system_us && seen_us > 0)
    system_us =
        std::llround(static_cast<double>(cpu_us) * static_cast<double>(row.system_us.value_or(0)) / seen_us);
  row.cpu_us = cpu_us;
  row.inferred_cpu_us.reset();
  if (!system_us) return;
  row.system_us = std::min(*system_us, cpu_us);
  row.user_us = cpu_us - *row.system_us;
}

void note_end(ThreadRecord& row, const EndedThread& thread, const Sighting& sighting) {
  note_role_and_work(row, thread.role, thread.work_ticks, sighting);
  note_cpu(row, within_reason(thread.cpu_ns) / 1000, within_reason(thread.system_us));
  if (!row.start_us) row.start_us = sighting.time_us(thread.started_ticks);
  row.time_us = sighting.time_us(thread.ended_ticks);
  row.name.assign(thread.name.data(), ::strnlen(thread.name.data(), thread.name.size()));
  row.voluntary_switches = within_reason(thread.voluntary_switches);
  row.involuntary_switches = within_reason(thread.involuntary_switches);
  row.inferred_switches = 0;
  row.minor_faults = within_reason(thread.minor_faults);
  row.major_faults = within_reason(thread.major_faults);
}

/// It went with its process.
void note_cut_off(ThreadRecord& row, const LiveThread& thread, const Sighting& sighting) {
  note_live(row, thread, sighting);
  if (!row.start_us) row.start_us = sighting.time_us(thread.started_ticks.get());
  row.time_us = std::max(row.time_us, row.start_us);
  if (const std::int64_t cpu_ns = within_reason(thread.cpu_at_exit_ns.get()); cpu_ns > 0) {
    note_cpu(row, cpu_ns / 1000, std::nullopt);
    row.time_us = sighting.time_us(sighting.until_ticks());
  }
}

}  // namespace

/// Returns how many were overwritten before we came.
std::int64_t ThreadNotes::read_obituaries(const ThreadSegment& segment) {
  const std::int64_t written = within_reason(segment.threads_ended);
  std::int64_t lost = std::max<std::int64_t>(written - std::ssize(segment.ended) - obituaries_read_, 0);
  for (obituaries_read_ += lost; obituaries_read_ < written; ++obituaries_read_) {
    const auto& obituary = segment.ended[static_cast<std::size_t>(obituaries_read_) % segment.ended.size()];
    if (obituary.number.acquire() <= obituaries_read_) break;  // It is being written.
    const EndedThread thread = obituary.thread;
    std::atomic_thread_fence(std::memory_order_acquire);
    if (obituary.number.get() == obituaries_read_ + 1) {
      obituaries_.push_back(thread);
    } else {
      ++lost;
    }
  }
  return lost;
}

ThreadRecord* ThreadNotes::ended_row(Look& look, pid_t tid, const ProcessRecord* process, EndedByTid& ended) {
  std::vector<ThreadRecord>& rows = look.sample.ended_threads;
  if (const auto known = ended.extract(tid)) return &rows[known.mapped()];
  ++look.threads_seen;
  if (process == nullptr) return nullptr;
  ThreadRecord& row = rows.emplace_back();
  row.serial = ++look.serials;
  row.process_serial = process->serial;
  row.pid = process->pid;
  row.tid = tid;
  row.name = process->name;
  row.step = process->step;
  return &row;
}

void ThreadNotes::note_openmp(ProcessRecord& process, const Sighting& sighting) {
  const auto& segment = sighting.handed.segment.as<ThreadSegment>();
  if (segment.largest_team <= 0) return;
  // These first, so that a thread which ends meanwhile is missed for once and never counted twice.
  auto work_ticks = static_cast<double>(segment.work_ticks_of_ended);
  auto team_ticks = static_cast<double>(segment.team_ticks_of_ended);
  for (const LiveThread& thread : live_threads(segment)) {
    if (thread.tid.acquire() == 0) continue;
    work_ticks += static_cast<double>(work_ticks_of(thread, sighting));
    team_ticks += static_cast<double>(thread.team_ticks.acquire());
    const double members = thread.team_members.acquire();
    team_ticks += members * static_cast<double>(ticks_since(thread.team_since_ticks.get(), sighting));
  }
  // By growth, since the process may have been another program before.
  const auto raise = [&](std::int64_t& own_us, Reading& of_process_us, double ticks) {
    const std::int64_t before_us = own_us;
    own_us = std::max(own_us, sighting.clock.length_us(ticks));
    add_known(of_process_us, own_us - before_us);
  };
  raise(work_us_, process.openmp_work_us, work_ticks);
  raise(teams_us_, process.openmp_teams_us, team_ticks);
  process.openmp_threads = std::max(process.openmp_threads, Reading(segment.largest_team.load()));
  if (segment.work_is_incomplete.get() != 0) process.openmp_work_us.reset();
}

void ThreadNotes::apply(Look& look, const Sighting& sighting, ProcessRecord* process, ThreadSet* threads,
                        EndedByTid& ended) {
  const auto& segment = sighting.handed.segment.as<ThreadSegment>();
  if (process != nullptr) note_openmp(*process, sighting);
  if (segment.header.pid != sighting.handed.pid) return;  // In its namespace, threads have other ids.
  const auto living_row = [&](pid_t tid) { return threads != nullptr ? threads->find(tid) : nullptr; };
  std::int64_t lost = read_obituaries(segment);
  std::erase_if(obituaries_, [&](const EndedThread& thread) {
    if (ThreadRecord* const row = living_row(thread.tid)) {
      note_role_and_work(*row, thread.role, thread.work_ticks, sighting);
      return false;
    }
    if (ThreadRecord* const row = ended_row(look, thread.tid, process, ended))
      note_end(*row, thread, sighting);
    return true;
  });
  for (const LiveThread& thread : live_threads(segment)) {
    const pid_t tid = thread.tid.acquire();
    if (tid == 0) continue;
    if (ThreadRecord* const living = living_row(tid)) {
      note_live(*living, thread, sighting);
    } else if ((sighting.handed.is_gone || ended.contains(tid)) && cut_off_.insert(tid).second) {
      // An exiting process loses its threads first, so a look may fall between their end and its own.
      if (ThreadRecord* const row = ended_row(look, tid, process, ended))
        note_cut_off(*row, thread, sighting);
    }
  }
  if (lost == 0) return;
  // Those that /proc had shown are counted already.
  for (const auto& [tid, position] : ended) {
    if (look.sample.ended_threads[position].pid == sighting.handed.pid && tid != sighting.handed.pid) --lost;
  }
  look.threads_seen += std::max<std::int64_t>(lost, 0);
}

}  // namespace jobcard
