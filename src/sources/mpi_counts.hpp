#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "segments/mpi_segment.hpp"
#include "sources/mapped_segment.hpp"

namespace jobcard {

struct FunctionCounts {
  std::int64_t calls = 0;
  std::int64_t time_ns = 0;
  std::int64_t bytes = 0;
  bool sampled = false;

  void add(const FunctionCounts& more);
};
using CountsByFunction = std::array<FunctionCounts, mpi_functions.size()>;

/// A rank's segment at one moment. A call that it is inside counts up to then.
struct MpiCounts {
  std::int64_t started_ns = 0;               ///< On the monotonic clock.
  std::int64_t stopped_ns = 0;               ///< MPI_Finalize, or else that moment.
  std::int64_t mpi_ns = 0;                   ///< Without MPI_Init and MPI_Finalize.
  bool threads_may_overlap = false;          ///< Then that is the time of the one that was longest in MPI.
  std::optional<std::size_t> open_function;  ///< Of the call that has been open longest.
  std::int64_t open_ns = 0;
  CountsByFunction functions{};
};

/// `until_ns` is now, or the last moment at which the process is known to have lived.
MpiCounts read_mpi_counts(const MpiSegment& segment, const SegmentClock& clock, std::int64_t until_ns);

std::span<const MpiPeer> peers_of(const MpiSegment& segment);

/// What tells whether one thread is getting anywhere in MPI.
struct LaneState {
  pid_t tid;
  std::string_view function;  ///< Of its latest call.
  bool is_inside;
  std::int64_t since;     ///< Changes as calls begin and end.
  std::uint64_t returns;  ///< Of calls other than polls.
  std::int64_t polls;
  std::int64_t polls_ns;
};

/// Each thread keeps its position. One that has ended has tid 0.
std::vector<LaneState> read_lane_states(const MpiSegment& segment, const SegmentClock& clock);

struct TracedCall {
  std::uint32_t site;
  std::int64_t returned_ns;  ///< On the monotonic clock. If it is not timed, that of the call before.
  std::int64_t length_ns;
  bool is_timed;
};

/// The latest calls of a rank's thread that makes most, without polls.
struct RecentCalls {
  std::int64_t earlier = 0;  ///< How many came before them.
  std::vector<TracedCall> calls;
};

RecentCalls read_recent_calls(const MpiSegment& segment, const SegmentClock& clock);

}  // namespace jobcard
