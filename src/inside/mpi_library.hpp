#pragma once
// The application's MPI, whichever it is. We link to none and include no mpi.h.

#include <cstdint>

namespace jobcard {

/// Any argument of an MPI function. All are integers or pointers, which travel alike.
using Word = std::uintptr_t;

/// Calls a function whose prototype we do not have. A handle that it writes may fill only half a Word.
template <class... Arguments>
int call(void* function, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

/// Handles are pointers in Open MPI and integers in MPICH, Cray's, Intel's and MVAPICH.
struct MpiLibrary {
  enum class Family : std::uint8_t { unknown, open_mpi, mpich };
  using Lookup = void* (*)(const char* name, const void* context);

  /// Tells the family by its symbols, since vendors rename the library. A serial stub is `unknown`.
  static MpiLibrary find(Lookup lookup, const void* context);

  Family family = Family::unknown;
  Word world = 0;
  Word self = 0;
  Word null_comm = 0;
  Word null_type = 0;
  Word null_window = 0;
  Word byte_type = 0;
};

}  // namespace jobcard
