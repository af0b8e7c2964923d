#pragma once
// This process as a rank: its MPI, its segment, and where it is between MPI_Init and MPI_Finalize.

#include "probe/mpi_arguments.hpp"
#include "probe/next_definition.hpp"
#include "segments/mpi_segment.hpp"

namespace jobcard {

struct MpiRank {
  std::atomic<MpiSegment*> segment;  ///< Null until a known MPI is called, and in a forked child.
  std::atomic<bool> is_running;      ///< MPI may be asked about handles.
  std::atomic<bool> is_starting;
  bool ticks_are_ns;
};
extern MpiRank mpi_rank;  // NOLINT(bugprone-dynamic-static-initializers)

/// Null until `take_lane`.
extern constinit thread_local MpiLane* own_lane;  // NOLINT(bugprone-dynamic-static-initializers)

/// The binding is accepted if it leads to the MPI that we count.
const NextDefinition::Binding& bind_mpi(NextDefinition& next, CallSite site, const void* caller);

/// Null if there is no segment, or no lane is free.
MpiLane* take_lane();

/// Asks MPI whether it has started, since another tool may have taken MPI_Init from us.
void notice_start();
void notice_stop();

}  // namespace jobcard
