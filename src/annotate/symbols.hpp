#pragma once
// Finds MPI's symbols, even in a library that was loaded for someone's private use, as Python may load MPI.

namespace jobcard {

/// What an import that is bound to `bound`, or not bound yet, leads to. Null if that cannot be told now.
/// It may have to open libraries, and notes where a private MPI is.
void* find_target_of_import(const char* name, void* bound);

/// Null if there is none. It opens nothing, so it is safe during `exit`.
void* find_mpi_symbol(const char* name);

/// No library is opened before this, since that would run constructors out of turn.
void allow_opening_libraries();

}  // namespace jobcard
