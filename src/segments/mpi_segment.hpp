#pragma once
// What the probe counts in an MPI rank. Only the pages that it touches take memory.

#include "segments/mpi_functions.hpp"
#include "segments/segment.hpp"

namespace jobcard {

/// One function in one thread. While its calls come thick and fast they are timed by the kernel's tick,
/// which costs a third of the processor's clock. A call that spans a tick gets all of it and the others
/// nothing, which is right on average, and unlike timing every nth call it cannot miss a long one.
struct alignas(64) MpiCounter {
  Shared<std::int64_t> calls;
  Shared<std::int64_t> bytes;
  Shared<std::int64_t> ticks;
  Shared<std::int64_t> sampled_ns;
  Shared<std::int64_t> sampled_batches;
  std::int64_t batch_began_ns;
  bool is_sampled;
  bool is_traced;
};

/// A call that has returned, for finding the program's main loop.
struct MpiTracedCall {
  Shared<std::int64_t> returned_ticks;  ///< 0 if it was timed by the kernel's tick.
  Shared<float> length_ticks;
  Shared<std::uint32_t> site;  ///< Tells apart the function, and the place that called it.
};

/// The calls of one thread at a time: when it ends, the next takes its place.
struct MpiLane {
  /// `state` is the latest function, with these.
  static constexpr std::uint32_t inside = 0x100;
  static constexpr std::uint32_t sampled = 0x200;

  Shared<std::uint32_t> state;
  Shared<std::int64_t> since;  ///< The latest entry or return: ticks, or if `sampled` nanoseconds.
  const void* frame;           ///< Of the call that it is inside.
  const void* caller;
  Shared<std::uint64_t> traced;  ///< How many calls have gone into `ring`.
  bool frame_is_fortran;
  std::atomic<std::uint8_t> taken;  ///< No bool: the collector may find any byte here.
  Shared<std::int32_t> tid;         ///< Of the thread that has taken it.
  std::array<MpiCounter, mpi_functions.size()> counters;
  std::array<MpiTracedCall, 4096> ring;
};

struct MpiPeer {
  std::int64_t world_rank;
  Shared<std::int64_t> messages;
  Shared<std::int64_t> bytes;
};

struct MpiSegment {
  SegmentHeader header;
  std::int32_t rank;
  std::int32_t size;
  std::uint32_t launch;
  std::int32_t threads_take_turns;     ///< MPI allows only one at a time.
  std::int32_t hidden_functions;       ///< Those that another tool takes before we see them.
  Shared<std::int64_t> started_ticks;  ///< When MPI_Init returned. It publishes those above.
  Shared<std::int64_t> stopped_ticks;  ///< When MPI_Finalize was called.
  std::atomic<std::uint32_t> lanes_used;
  std::atomic<std::int64_t> calls_without_lane;
  Shared<std::uint32_t> peers_used;
  std::array<MpiLane, 512> lanes;
  std::array<MpiPeer, 1U << 16> peers;
};

}  // namespace jobcard
