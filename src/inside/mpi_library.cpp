#include "inside/mpi_library.hpp"

namespace jobcard {

MpiLibrary MpiLibrary::find(Lookup lookup, const void* context) {
  const auto address = [&](const char* name) { return reinterpret_cast<Word>(lookup(name, context)); };
  if (address("PMPI_Initialized") == 0) return {};
  if (const Word world = address("ompi_mpi_comm_world"); world != 0) {
    return {Family::open_mpi,
            world,
            address("ompi_mpi_comm_self"),
            address("ompi_mpi_comm_null"),
            address("ompi_mpi_datatype_null"),
            address("ompi_mpi_win_null"),
            address("ompi_mpi_byte")};
  }
  // MPI_DUP_FN expands to this, so the MPICH ABI fixes it, along with these numbers.
  if (address("MPIR_Dup_fn") != 0)
    return {Family::mpich, 0x44000000, 0x44000001, 0x04000000, 0x0c000000, 0x20000000, 0x4c00010d};
  return {};
}

}  // namespace jobcard
