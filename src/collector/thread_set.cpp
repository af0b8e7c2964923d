#include "collector/thread_set.hpp"

#include <utility>

#include "collector/last_stretch.hpp"
#include "os/affinity.hpp"
#include "sources/kernel_waits.hpp"

namespace jobcard {
namespace {

// After this much CPU time a thread's files are read out of turn, at a few ten-thousandths of it.
constexpr std::int64_t busy_after_ns = 50'000'000;

/// `status` has its turn less often than `stat`, since `schedstat` tells most of what it would.
std::int64_t status_period(const Look& look) { return look.detail_period == 1 ? 1 : 3 * look.detail_period; }

}  // namespace

void ThreadSet::sample(Look& look, const TaskStat& process, std::int64_t growth_us) {
  first_state_ = process.state;
  std::vector<Thread> ended;
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    Thread& thread = entry->second;
    const std::int64_t before_us = thread.record.cpu_us.value_or(0);
    if (refresh(look, entry->first, thread)) {
      growth_us -= thread.record.cpu_us.value_or(0) - before_us;
      ++entry;
    } else {
      ended.push_back(std::move(thread));
      entry = threads_.erase(entry);
    }
  }
  if (!ended.empty() || std::ssize(threads_) != process.threads) growth_us -= add_new_threads(look);
  end(look, ended, growth_us);
}

void ThreadSet::end(Look& look, std::vector<Thread>& ended, std::int64_t unseen_us) {
  std::vector<Ended<ThreadRecord>> paces;
  paces.reserve(ended.size());
  for (Thread& thread : ended) paces.push_back({&thread.record, thread.busy_cpus});
  add_last_stretch<ThreadRecord>(paces, unseen_us, look.time_us);
  for (Thread& thread : ended) {
    if (thread.counted) look.sample.ended_threads.push_back(std::move(thread.record));
  }
}

/// Returns their CPU time.
std::int64_t ThreadSet::add_new_threads(Look& look) {
  std::int64_t cpu_us = 0;
  const std::vector<pid_t> tids = numbered_entries(look.root.path(process_path(pid_, "task")));
  look.expect_running(std::ssize(tids) - std::ssize(threads_));
  for (const pid_t tid : tids) {
    if (threads_.contains(tid)) continue;
    Thread thread;
    thread.schedstat = KernelFile(look.root, thread_path(pid_, tid, "schedstat"));
    if (!refresh(look, tid, thread)) continue;
    thread.record.serial = ++look.serials;
    thread.record.step = step_;
    look.new_tids.insert(tid);
    thread.record.process_serial = process_serial_;
    thread.record.pid = pid_;
    thread.record.tid = tid;
    thread.record.role = tid == pid_ ? "Main" : "Other";
    cpu_us += thread.record.cpu_us.value_or(0);
    threads_.emplace(tid, std::move(thread));
  }
  return cpu_us;
}

bool ThreadSet::refresh(Look& look, pid_t tid, Thread& thread) {
  ThreadRecord& record = thread.record;
  const bool is_new = !record.serial;
  const auto scheduled = parse_schedstat(thread.schedstat.read().value_or(""));
  if (scheduled && scheduled->cpu_ns < thread.scheduled.cpu_ns) return false;  // Another has its id.
  if (!scheduled && thread.scheduled.timeslices > 0) return false;
  // If there never was a schedstat, the kernel lacks the file, and `stat` has to do.
  const bool ran = is_new || !scheduled || *scheduled != thread.scheduled;
  const std::int64_t cpu_since_stat_ns =
      scheduled ? scheduled->cpu_ns - thread.cpu_at_stat_ns : busy_after_ns;
  const bool stat_due = is_new || cpu_since_stat_ns >= busy_after_ns ||
                        ((ran || cpu_since_stat_ns > 0) && thread.has_turn(look, look.detail_period));
  if (ran) thread.state = 'R';
  if (tid == pid_) note_state(look, tid, thread, first_state_);
  if (stat_due && !read_stat(look, tid, thread)) return false;

  const std::int64_t before_us = record.cpu_us.value_or(0);
  if (scheduled && scheduled->timeslices > 0) {
    look.thread_wait_ns = look.thread_wait_ns.value_or(0) + scheduled->wait_ns - thread.scheduled.wait_ns;
    thread.scheduled = *scheduled;
    record.cpu_us = scheduled->cpu_ns / 1000;
    record.wait_us = scheduled->wait_ns / 1000;
    count_sleep(look, thread);
  } else {
    record.cpu_us = record.user_us.value_or(0) + record.system_us.value_or(0);
  }
  if (stat_due) thread.cpu_at_stat_ns = thread.scheduled.cpu_ns;
  if (ran || record.inferred_switches > Reading(0)) count_switches(look, tid, thread);
  if (record.time_us < Reading(look.time_us))
    thread.busy_cpus = std::min(1.0, busy_cpus(record, *record.cpu_us - before_us, look.time_us));
  record.time_us = look.time_us;
  thread.ran_since_search = thread.ran_since_search || ran;
  thread.changed = thread.changed || ran || stat_due;
  return true;
}

/// `schedstat` gives the time asleep, and `stat` the kind of one sleep. That kind is taken for all the sleep
/// since the last that was seen, which is right on average and costs no further read.
void ThreadSet::count_sleep(const Look& look, Thread& thread) {
  add_known(storage_wait_us_, 0);
  if (thread.state == 'R') return;
  const std::int64_t slept_us =
      std::max(thread.slept_us, look.time_us - thread.record.start_us.value_or(0) -
                                    (thread.scheduled.cpu_ns + thread.scheduled.wait_ns) / 1000);
  const std::int64_t growth_us = slept_us - std::exchange(thread.slept_us, slept_us);
  if (!is_blocked(thread.state) || !thread.blocks_for_storage) return;
  // What a thread did before we came, or lost to a hypervisor over hours, looks like sleep too.
  constexpr std::int64_t most_unseen_turns = 8;
  const std::int64_t turn_us =
      look.detail_period * (look.time_us - thread.record.time_us.value_or(look.time_us));
  *storage_wait_us_ +=
      std::min(growth_us, most_unseen_turns * std::max(turn_us, second_us / most_unseen_turns));
}

void ThreadSet::sleep_on(const Look& look) {
  for (auto& [tid, thread] : threads_) {
    if (thread.scheduled.timeslices == 0) continue;
    if (thread.state == 'R') thread.state = 'S';  // Its kind of sleep was not seen, and is not guessed.
    count_sleep(look, thread);
  }
}

void ThreadSet::note_state(const Look& look, pid_t tid, Thread& thread, char state) const {
  if (std::exchange(thread.state, state) == state || !is_blocked(state)) return;
  const std::string_view wchan = read_once(look.root, thread_path(pid_, tid, "wchan")).value_or("");
  thread.blocks_for_storage = is_storage_wait(wchan).value_or(thread.blocks_for_storage);
}

/// `schedstat` counts all switches, and only `status` tells their kind. Between readings of that, they
/// are taken as voluntary if the thread ran for under a millisecond at a time.
void ThreadSet::count_switches(const Look& look, pid_t tid, Thread& thread) const {
  ThreadRecord& record = thread.record;
  std::int64_t unread = thread.scheduled.timeslices - thread.at_status.timeslices;
  const std::int64_t unread_cpu_ns = thread.scheduled.cpu_ns - thread.at_status.cpu_ns;
  const bool matters = unread_cpu_ns >= busy_after_ns && unread > thread.scheduled.timeslices / 20;
  if (matters || thread.has_turn(look, status_period(look))) {
    const ThreadStatus status =
        parse_thread_status(read_once(look.root, thread_path(pid_, tid, "status")).value_or(""));
    if (status.voluntary_switches && status.involuntary_switches) {
      thread.at_status = thread.scheduled;
      thread.voluntary_at_status = *status.voluntary_switches;
      thread.involuntary_at_status = *status.involuntary_switches;
      unread = 0;
    }
  }
  const bool voluntary = unread_cpu_ns < unread * 1'000'000;
  record.voluntary_switches = thread.voluntary_at_status + (voluntary ? unread : 0);
  record.involuntary_switches = thread.involuntary_at_status + (voluntary ? 0 : unread);
  record.inferred_switches = unread;
}

bool ThreadSet::read_stat(const Look& look, pid_t tid, Thread& thread) const {
  auto stat = parse_stat(read_once(look.root, thread_path(pid_, tid, "stat")).value_or(""));
  ThreadRecord& record = thread.record;
  if (!stat || (record.serial && stat->start_since_boot_us != thread.start_since_boot_us)) return false;
  thread.start_since_boot_us = stat->start_since_boot_us;
  if (!record.start_us) record.start_us = look.since_start_us(stat->start_since_boot_us);
  record.name = std::move(stat->name);
  record.user_us = stat->own.user_us;
  record.system_us = stat->own.system_us;
  record.minor_faults = stat->own.minor_faults;
  record.major_faults = stat->own.major_faults;
  record.last_cpu = stat->last_cpu;
  if (tid != pid_) note_state(look, tid, thread, stat->state);
  if (std::string allowed = affinity_of(tid).list(); !allowed.empty())
    record.cpus_allowed = std::move(allowed);
  return true;
}

void ThreadSet::find_children(const Look& look, bool thorough, std::vector<pid_t>& children) {
  for (auto& [tid, thread] : threads_) {
    // The first thread also inherits the children of threads that exit, without running itself.
    const bool may_have_forked = thread.ran_since_search && thread.node_forks_at_search != look.node_forks;
    if (tid != pid_ && !(may_have_forked && (thorough || thread.has_turn(look, status_period(look)))))
      continue;
    thread.ran_since_search = false;
    thread.node_forks_at_search = look.node_forks;
    const auto found = parse_pids(read_once(look.root, thread_path(pid_, tid, "children")).value_or(""));
    children.insert(children.end(), found.begin(), found.end());
  }
}

void ThreadSet::count_all(Look& look) {
  for (auto& [tid, thread] : threads_) {
    if (!std::exchange(thread.counted, true)) ++look.threads_seen;
  }
}

void ThreadSet::report(Look& look) {
  count_all(look);
  for (auto& [tid, thread] : threads_) {
    thread.record.time_us = look.time_us;

    look.sample.threads.push_back(&thread.record);
    if (std::exchange(thread.changed, false)) look.sample.changed_threads.push_back(&thread.record);
  }
}

void ThreadSet::end_all(Look& look, std::int64_t unseen_us) {
  std::vector<Thread> ended;
  ended.reserve(threads_.size());
  for (auto& [tid, thread] : threads_) ended.push_back(std::move(thread));
  threads_.clear();
  end(look, ended, unseen_us);
}

ThreadRecord* ThreadSet::find(pid_t tid) {
  const auto found = threads_.find(tid);
  return found != threads_.end() ? &found->second.record : nullptr;
}

pid_t ThreadSet::other_thread() const {
  for (const auto& [tid, thread] : threads_) {
    if (tid != pid_) return tid;
  }
  return 0;
}

}  // namespace jobcard
