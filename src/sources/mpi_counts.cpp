#include "sources/mpi_counts.hpp"

#include <algorithm>

namespace jobcard {
namespace {

std::span<const MpiLane> lanes_of(const MpiSegment& segment) {
  return {segment.lanes.data(), std::min<std::size_t>(segment.lanes_used, segment.lanes.size())};
}

std::int64_t latest_event_ns(const MpiLane& lane, std::uint32_t state, const SegmentClock& clock) {
  const std::int64_t since = lane.since.acquire();
  return (state & MpiLane::sampled) != 0 ? std::clamp<std::int64_t>(since, 0, clock.now.monotonic_ns)
                                         : clock.monotonic_ns(since);
}

/// Returns the lane's time in MPI.
std::int64_t add_lane(const MpiLane& lane, const SegmentClock& clock, std::int64_t until_ns,
                      MpiCounts& counts) {
  std::int64_t mpi_ns = 0;
  const auto add = [&](std::size_t function, const FunctionCounts& more) {
    counts.functions[function].add(more);
    if (mpi_functions[function].kind != MpiKind::lifetime) mpi_ns += more.time_ns;
  };
  for (std::size_t function = 0; function < lane.counters.size(); ++function) {
    const MpiCounter& counter = lane.counters[function];
    if (counter.calls.get() == 0) continue;
    add(function, {within_reason(counter.calls.get()),
                   clock.length_ns(counter.ticks.acquire()) + within_reason(counter.sampled_ns.acquire()),
                   within_reason(counter.bytes.get()), counter.sampled_batches.get() > 0});
  }
  // After the totals, so that a call which returns meanwhile is missed for once and never counted twice.
  const std::uint32_t state = lane.state.acquire();
  const std::size_t function = state % MpiLane::inside;
  const std::int64_t open_ns = std::max<std::int64_t>(until_ns - latest_event_ns(lane, state, clock), 0);
  if ((state & MpiLane::inside) == 0 || function >= mpi_functions.size()) return mpi_ns;
  if (lane.state.acquire() != state) return mpi_ns;
  add(function, {0, open_ns, 0, false});
  if (!counts.open_function || open_ns > counts.open_ns) {
    counts.open_function = function;
    counts.open_ns = open_ns;
  }
  return mpi_ns;
}

}  // namespace

void FunctionCounts::add(const FunctionCounts& more) {
  for (const auto counter : {&FunctionCounts::calls, &FunctionCounts::time_ns, &FunctionCounts::bytes}) {
    if (__builtin_add_overflow(this->*counter, more.*counter, &(this->*counter))) this->*counter = INT64_MAX;
  }
  sampled = sampled || more.sampled;
}

MpiCounts read_mpi_counts(const MpiSegment& segment, const SegmentClock& clock, std::int64_t until_ns) {
  const std::span lanes = lanes_of(segment);
  for (const MpiLane& lane : lanes)
    until_ns = std::max(until_ns, latest_event_ns(lane, lane.state.acquire(), clock));
  MpiCounts counts;
  counts.started_ns = clock.monotonic_ns(segment.started_ticks.acquire());
  const std::int64_t stopped_ticks = segment.stopped_ticks.get();
  counts.stopped_ns =
      std::max(stopped_ticks != 0 ? clock.monotonic_ns(stopped_ticks) : until_ns, counts.started_ns);
  std::int64_t all_lanes_ns = 0;
  for (const MpiLane& lane : lanes) {
    const std::int64_t lane_ns = add_lane(lane, clock, until_ns, counts);
    all_lanes_ns += within_reason(lane_ns);
    counts.mpi_ns = std::max(counts.mpi_ns, lane_ns);
  }
  if (segment.threads_take_turns != 0) counts.mpi_ns = std::max(counts.mpi_ns, all_lanes_ns);
  counts.threads_may_overlap = all_lanes_ns > counts.mpi_ns;
  // Sampled time may come out a little long.
  counts.mpi_ns = std::min(counts.mpi_ns, counts.stopped_ns - counts.started_ns);
  return counts;
}

std::span<const MpiPeer> peers_of(const MpiSegment& segment) {
  return {segment.peers.data(), std::min<std::size_t>(segment.peers_used.acquire(), segment.peers.size())};
}

std::vector<LaneState> read_lane_states(const MpiSegment& segment, const SegmentClock& clock) {
  std::vector<LaneState> states;
  for (const MpiLane& lane : lanes_of(segment)) {
    const std::uint32_t state = lane.state.acquire();
    LaneState& next = states.emplace_back(
        LaneState{lane.taken != 0 ? lane.tid.get() : 0,
                  mpi_functions[state % MpiLane::inside % mpi_functions.size()].name.data(),
                  (state & MpiLane::inside) != 0, lane.since.get(), lane.traced.get(), 0, 0});
    for (const MpiFunction poll : mpi_polls) {
      const MpiCounter& counter = lane.counters[static_cast<std::size_t>(poll)];
      next.polls += within_reason(counter.calls.get());
      next.polls_ns += clock.length_ns(counter.ticks.get()) + within_reason(counter.sampled_ns.get());
    }
  }
  return states;
}

RecentCalls read_recent_calls(const MpiSegment& segment, const SegmentClock& clock) {
  const std::span lanes = lanes_of(segment);
  const auto lane = std::ranges::max_element(lanes, [](const MpiLane& left, const MpiLane& right) {
    return left.traced.get() < right.traced.get();
  });
  if (lane == lanes.end()) return {};
  const auto traced = [&] { return within_reason(static_cast<std::int64_t>(lane->traced.acquire())); };
  const std::int64_t room = std::ssize(lane->ring);
  const std::int64_t end = traced();
  RecentCalls recent{std::max<std::int64_t>(end - room, 0), {}};
  recent.calls.reserve(static_cast<std::size_t>(end - recent.earlier));
  for (std::int64_t number = recent.earlier; number < end; ++number) {
    const MpiTracedCall& call = lane->ring[static_cast<std::size_t>(number % room)];
    const std::int64_t ticks = call.returned_ticks.get();
    const float length_ticks = call.length_ticks.get();
    const bool is_timed = ticks != 0 && length_ticks >= 0 && length_ticks < 1e15F;
    recent.calls.push_back({call.site.get(), is_timed ? clock.monotonic_ns(ticks) : 0,
                            is_timed ? clock.length_ns(static_cast<std::int64_t>(length_ticks)) : 0,
                            is_timed});
  }
  // The rank has gone on meanwhile, over the oldest.
  std::atomic_thread_fence(std::memory_order_acquire);
  const std::int64_t stale =
      std::clamp<std::int64_t>(traced() + 1 - room - recent.earlier, 0, std::ssize(recent.calls));
  const auto first = std::find_if(recent.calls.begin() + stale, recent.calls.end(),
                                  [](const TracedCall& call) { return call.is_timed; });
  recent.earlier += first - recent.calls.begin();
  recent.calls.erase(recent.calls.begin(), first);
  for (std::size_t at = 1; at < recent.calls.size(); ++at)
    recent.calls[at].returned_ns = std::max(recent.calls[at].returned_ns, recent.calls[at - 1].returned_ns);
  return recent;
}

}  // namespace jobcard
