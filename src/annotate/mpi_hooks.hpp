#pragma once
// Stands between the program and its MPI, without defining any of MPI's symbols.

namespace jobcard {

/// Has `before_finalize` called on entering MPI_Finalize, from any language. With `every_call`, the other
/// functions become regions too. Another call reaches the libraries that were loaded in between.
/// One thread at a time.
void hook_mpi(void (*before_finalize)(), bool every_call);

/// Calls are regions only while some report that wants them is running.
void count_mpi_recorders(int change);
/// In a forked child.
void forget_mpi_recorders();

}  // namespace jobcard
