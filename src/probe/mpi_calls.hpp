#pragma once
// Counting and timing an MPI call.

#include "probe/mpi_arguments.hpp"
#include "segments/mpi_segment.hpp"

namespace jobcard {

struct EnteredCall {
  void* target;
  MpiCounter* counter;  ///< Null if the call is only passed on.
};

inline constexpr Word live_frame_mark = 0x6a6f6263'61726421;

/// `words` are the call's arguments, after `live_frame_mark` on the stack of the function that intercepts it.
EnteredCall enter_mpi(CallSite site, const void* caller, const Word* words);
void leave_mpi(MpiCounter& counter);

/// For MPI_Init and for calls that make a persistent request, before `leave_mpi`.
void note_outcome(CallSite site, const Word* words);

/// Defined beside the entry points, from the table.
bool is_exported(CallSite site);
void* hidden_entry_point(CallSite site);

}  // namespace jobcard
