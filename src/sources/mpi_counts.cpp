#include "sources/mpi_counts.hpp"

#include <algorithm>

namespace jobcard {
namespace {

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
  const std::span lanes(segment.lanes.data(),
                        std::min<std::size_t>(segment.lanes_used, segment.lanes.size()));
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

}  // namespace jobcard
