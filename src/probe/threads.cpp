#include "probe/threads.hpp"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "inside/hand_over.hpp"
#include "probe/next_definition.hpp"
#include "probe/spin_lock.hpp"
#include "probe/thread_roles.hpp"

namespace jobcard {
namespace {

struct Process {
  std::atomic<ThreadSegment*> segment;
  std::atomic<bool> was_tried;
  std::atomic<bool> lock;
  std::atomic<std::uint32_t> next_slot;
  bool was_forked;
  bool has_key;
  bool ticks_are_ns;
  pthread_key_t key;
};
Process process;

constinit thread_local LiveThread* own_slot = nullptr;
constinit thread_local bool slot_was_sought = false;
constinit thread_local unsigned own_team_changes = 0;

std::int64_t now_ticks() { return read_ticks(process.ticks_are_ns); }

std::span<LiveThread> slots_in_use(ThreadSegment& segment) {
  return {segment.live.data(), std::min<std::size_t>(segment.slots_used, segment.live.size())};
}

void free_slot(ThreadSegment& segment, LiveThread& slot) {
  slot.tid.set(0);
  slot.taken.store(false, std::memory_order_release);
  ++segment.slots_free;
}

/// A key's destructor also runs after pthread_exit and cancellation.
void thread_ends(void* slot) {
  if (own_slot != slot) return;  // It is the parent's.
  ThreadSegment& segment = *process.segment;
  set_working(false);
  rusage usage{};
  ::getrusage(RUSAGE_THREAD, &usage);
  EndedThread last{own_slot->tid.get(),
                   own_slot->role.get(),
                   own_slot->started_ticks.get(),
                   now_ticks(),
                   own_slot->work_ticks.get(),
                   clock_ns(CLOCK_THREAD_CPUTIME_ID),
                   usage.ru_stime.tv_sec * 1'000'000 + usage.ru_stime.tv_usec,
                   usage.ru_nvcsw,
                   usage.ru_nivcsw,
                   usage.ru_minflt,
                   usage.ru_majflt,
                   {}};
  ::prctl(PR_GET_NAME, last.name.data());
  const std::int64_t before = segment.threads_ended++;
  ThreadSegment::Obituary& obituary = segment.ended[static_cast<std::size_t>(before) % segment.ended.size()];
  obituary.number.set(0);
  std::atomic_thread_fence(std::memory_order_release);
  obituary.thread = last;
  obituary.number.publish(before + 1);
  const std::int64_t team_ticks = own_slot->team_ticks.get();
  free_slot(segment, *own_slot);
  own_slot = nullptr;
  segment.work_ticks_of_ended += last.work_ticks;
  segment.team_ticks_of_ended += team_ticks;
}

ThreadSegment* open_segment() {
  if (process.was_tried || !collectors_named()) return process.segment;
  const SpinLock held(process.lock);
  if (process.was_tried) return process.segment;
  process.has_key = process.has_key || ::pthread_key_create(&process.key, thread_ends) == 0;
  if (SegmentHeader* const header =
          process.has_key ? share_segment(SegmentKind::threads, sizeof(ThreadSegment)) : nullptr) {
    process.ticks_are_ns = header->ticks_are_ns != 0;
    process.segment = reinterpret_cast<ThreadSegment*>(header);
  }
  process.was_tried = true;
  return process.segment;
}

LiveThread* take_slot(ThreadSegment& segment) {
  const std::span<LiveThread> used = slots_in_use(segment);
  for (std::size_t tries = 0; tries < used.size() && segment.slots_free > 0; ++tries) {
    LiveThread& slot = used[process.next_slot++ % used.size()];
    if (slot.taken.exchange(true)) continue;
    --segment.slots_free;
    return &slot;
  }
  while (segment.slots_used < segment.live.size()) {
    const std::uint32_t next = segment.slots_used++;
    if (next < segment.live.size() && !segment.live[next].taken.exchange(true)) return &segment.live[next];
  }
  return nullptr;
}

void occupy(LiveThread& slot) {
  slot.started_ticks.set(now_ticks());
  slot.work_ticks.set(0);
  slot.team_ticks.set(0);
  slot.team_members.set(0);
  slot.tid.publish(static_cast<std::int32_t>(::syscall(SYS_gettid)));
  ::pthread_setspecific(process.key, &slot);
  own_slot = &slot;
  slot_was_sought = true;
}

void* thread_begins(void* argument) {
  LiveThread& slot = *static_cast<LiveThread*>(argument);
  occupy(slot);
  ++process.segment.load()->threads_started;
  return slot.routine(slot.argument);
}

/// For the first thread, which we did not start.
[[gnu::noinline]] bool seek_slot() {
  slot_was_sought = true;
  ThreadSegment* const segment = open_segment();
  LiveThread* const slot = segment != nullptr ? take_slot(*segment) : nullptr;
  if (slot == nullptr) return false;
  slot->role.set(ThreadRole::other);
  occupy(*slot);
  return true;
}

[[gnu::constructor]] void watch_for_forks() {
  ::pthread_atfork(nullptr, nullptr, [] {
    process.segment = nullptr;
    process.was_tried = process.lock = false;
    process.was_forked = true;
    own_slot = nullptr;
    slot_was_sought = false;
  });
}

/// Threads that outlive `main`, as OpenMP's do, never get to say how much they ran.
[[gnu::destructor]] void note_exit() {
  ThreadSegment* const segment = process.segment;
  if (segment == nullptr || segment->header.pid != ::getpid()) return;
  for (LiveThread& slot : slots_in_use(*segment)) {
    // Linux's name for a thread's CPU clock.
    const auto tid = static_cast<std::uint32_t>(slot.tid.get());
    if (tid != 0) slot.cpu_at_exit_ns.set(clock_ns(static_cast<clockid_t>((~tid << 3U) | 6U)));
  }
  segment->header.exited_ticks.publish(now_ticks());
}

}  // namespace

bool is_working() { return own_slot != nullptr && own_slot->working_since_ticks.get() != 0; }

bool set_working(bool working) {
  if (own_slot == nullptr && (!working || slot_was_sought || !seek_slot())) return false;
  LiveThread& slot = *own_slot;
  const std::int64_t since_ticks = slot.working_since_ticks.get();
  if ((since_ticks != 0) == working) return working;
  const std::int64_t now = now_ticks();
  slot.working_since_ticks.set(working ? now : 0);
  if (!working) slot.work_ticks.publish(slot.work_ticks.get() + now - since_ticks);
  return !working;
}

unsigned team_changes() { return own_team_changes; }

void change_team(int size, bool is_nested) {
  ++own_team_changes;
  if (own_slot == nullptr && (size < 0 || slot_was_sought || !seek_slot())) return;
  LiveThread& slot = *own_slot;
  const std::int64_t now = now_ticks();
  const std::int32_t members = slot.team_members.get();
  // A reader must never find a stretch both open and in the total.
  slot.team_members.set(0);
  slot.team_ticks.publish(slot.team_ticks.get() + members * (now - slot.team_since_ticks.get()));
  slot.team_since_ticks.set(now);
  const int change = std::abs(size) - (is_nested ? 1 : 0);
  slot.team_members.publish(std::max(size < 0 ? members - change : members + change, 0));
  std::atomic<std::int32_t>& largest = process.segment.load()->largest_team;
  for (std::int32_t known = largest; known < size && !largest.compare_exchange_weak(known, size);) {
  }
}

void give_up_timing_work() {
  if (ThreadSegment* const segment = process.segment) segment->work_is_incomplete.set(1);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
JOBCARD_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                  void* (*routine)(void*), void* argument) noexcept {
  static decltype(::pthread_create)* next = nullptr;
  auto* const create = next_in_libc(next, "pthread_create");
  ThreadSegment* const segment = open_segment();
  LiveThread* const slot = segment != nullptr ? take_slot(*segment) : nullptr;
  if (slot == nullptr) return create(thread, attributes, routine, argument);
  slot->role.set(
      role_of_new_thread(reinterpret_cast<void*>(routine), __builtin_return_address(0), process.was_forked));
  slot->routine = routine;
  slot->argument = argument;
  const int error = create(thread, attributes, thread_begins, slot);
  if (error != 0) free_slot(*segment, *slot);
  return error;
}

}  // namespace jobcard
