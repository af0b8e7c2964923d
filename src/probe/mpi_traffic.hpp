#pragma once
// How many bytes a call moves, and to whom.

#include "probe/mpi_arguments.hpp"
#include "segments/mpi_segment.hpp"

namespace jobcard {

/// Counts a call's messages among the peers, and returns its bytes. It comes before the call, since
/// another thread may free the datatype during it.
std::int64_t count_traffic(MpiSegment& segment, CallSite site, const Word* words);

/// After a call that has made a persistent request.
void remember_request(MpiSegment& segment, CallSite site, const Word* words);

/// A communicator or a window is going, and another may get its handle.
void forget_groups();

}  // namespace jobcard
