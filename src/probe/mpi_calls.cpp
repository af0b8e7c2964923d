#include "probe/mpi_calls.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "inside/dynamic_section.hpp"
#include "inside/undisturbed.hpp"
#include "probe/mpi_rank.hpp"
#include "probe/mpi_traffic.hpp"
#include "probe/payload.hpp"

namespace jobcard {
namespace {

using Rule = Payload::Rule;

std::array<std::array<NextDefinition, spellings>, mpi_functions.size()> next_definitions;

/// The choice of clock goes by the count of calls. One made at the kernel's tick would bias it.
constexpr std::int64_t calls_per_batch = 1024;
/// At this distance the processor's clock costs a function 0.3% of the time.
constexpr std::int64_t closest_exact_calls_ns = 8000;

/// How often a program polls depends on its luck, and says nothing of its loops.
bool shows_loops(MpiFunction function) {
  return mpi_functions[static_cast<std::size_t>(function)].kind != MpiKind::lifetime &&
         std::ranges::find(mpi_polls, function) == mpi_polls.end();
}

[[gnu::noinline]] void begin_batch(MpiCounter& counter, MpiFunction function) {
  counter.is_traced = shows_loops(function);
  const std::int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
  counter.is_sampled = counter.batch_began_ns != 0 &&
                       now_ns - counter.batch_began_ns < calls_per_batch * closest_exact_calls_ns;
  counter.batch_began_ns = now_ns;
  if (counter.is_sampled) counter.sampled_batches.add(1);
}

std::int64_t now_for(const MpiCounter& counter) {
  return counter.is_sampled ? clock_ns(CLOCK_MONOTONIC_COARSE) : read_ticks(mpi_rank.ticks_are_ns);
}

void trace(MpiLane& lane, std::int64_t returned_ticks, std::int64_t length_ticks) {
  const std::uint64_t number = lane.traced.get();
  MpiTracedCall& call = lane.ring[number % lane.ring.size()];
  call.returned_ticks.set(returned_ticks);
  call.length_ticks.set(static_cast<float>(length_ticks));
  call.site.set(static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(lane.caller)) ^
                (lane.state.get() << 24U));
  lane.traced.publish(number + 1);
}

[[gnu::noinline]] void follow_lifetime(Rule rule) {
  if (rule == Rule::begins) mpi_rank.is_starting = true;
  if (rule != Rule::begins) notice_start();
  if (rule == Rule::ends) notice_stop();
}

/// The stack may have been a user-level thread's, and be gone.
[[gnu::noinline]] bool still_has_mark(const Word* frame, const Word* deeper) {
  const Undisturbed caller;
  const auto page_bytes = static_cast<std::uintptr_t>(::getpagesize());
  const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(frame) / page_bytes * page_bytes;
  unsigned char is_resident = 0;
  return (page <= reinterpret_cast<std::uintptr_t>(deeper) ||
          ::mincore(at<void>(page), 1, &is_resident) == 0) &&
         *frame == live_frame_mark;
}

/// MPI calls itself, from Fortran above all. A call that was left by longjmp or an exception is either not
/// further up the stack, or has had its place there used again.
bool is_nested(const MpiLane& lane, const Word* words) {
  const auto* const outer = static_cast<const Word*>(lane.frame);
  return (lane.state.get() & MpiLane::inside) != 0 && words < outer &&
         (lane.frame_is_fortran || still_has_mark(outer, words));
}

}  // namespace

EnteredCall enter_mpi(CallSite site, const void* caller, const Word* words) {
  NextDefinition& next = next_definitions[site.index()][static_cast<std::size_t>(site.spelling)];
  const NextDefinition::Binding* binding = next.known(caller);
  if (binding == nullptr) binding = &bind_mpi(next, site, caller);
  const Rule rule = payload_of(site.function).rule;
  if (!binding->accepted) return {binding->target, nullptr};
  if (rule == Rule::frees_group) forget_groups();
  MpiLane* const lane = own_lane != nullptr ? own_lane : take_lane();
  if (lane == nullptr || is_nested(*lane, words)) return {binding->target, nullptr};

  MpiCounter& counter = lane->counters[site.index()];
  if (!mpi_rank.is_running.load(std::memory_order_acquire) || rule == Rule::ends) follow_lifetime(rule);
  if (rule > Rule::frees_group && mpi_rank.is_running.load(std::memory_order_acquire))
    counter.bytes.add(count_traffic(*mpi_rank.segment.load(std::memory_order_relaxed), site, words));
  const std::int64_t calls = counter.calls.get();
  counter.calls.set(calls + 1);
  if (calls % calls_per_batch == 0) begin_batch(counter, site.function);
  lane->caller = caller;
  lane->frame = words - 1;
  lane->frame_is_fortran = site.is_fortran();
  lane->since.set(now_for(counter));
  lane->state.publish(static_cast<std::uint32_t>(site.index()) | MpiLane::inside |
                      (counter.is_sampled ? MpiLane::sampled : 0));
  return {binding->target, &counter};
}

void leave_mpi(MpiCounter& counter) {
  MpiLane* const lane = own_lane;
  // In a child that was forked inside the call, or after user-level threads have taken turns.
  if (lane == nullptr || (lane->state.get() & MpiLane::inside) == 0 ||
      &lane->counters[lane->state.get() % MpiLane::inside] != &counter)
    return;
  const std::int64_t now = now_for(counter);
  const std::int64_t length = now - lane->since.get();
  // A reader must never find the call both open and in the total.
  lane->state.set(lane->state.get() & ~MpiLane::inside);
  lane->since.publish(now);
  Shared<std::int64_t>& total = counter.is_sampled ? counter.sampled_ns : counter.ticks;
  total.publish(total.get() + length);
  if (counter.is_traced) trace(*lane, counter.is_sampled ? 0 : now, length);
}

void note_outcome(CallSite site, const Word* words) {
  if (payload_of(site.function).rule == Rule::begins) {
    mpi_rank.is_starting = false;
    notice_start();
  } else if (mpi_rank.is_running) {
    remember_request(*mpi_rank.segment, site, words);
  }
}

}  // namespace jobcard
