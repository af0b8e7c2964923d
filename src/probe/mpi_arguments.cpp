#include "probe/mpi_arguments.hpp"

#include "probe/next_definition.hpp"

namespace jobcard {

MpiQueries real_mpi{};

bool MpiQueries::find(void* scope) {
  bool complete = true;
  const auto required = [&](const char* name) {
    void* const function = ::dlsym(scope, name);
    complete = complete && function != nullptr;
    return function;
  };
  library = MpiLibrary::find(
      [](const char* name, const void* within) { return ::dlsym(const_cast<void*>(within), name); }, scope);
  initialized = required("PMPI_Initialized");
  finalized = required("PMPI_Finalized");
  query_thread = required("PMPI_Query_thread");
  comm_rank = required("PMPI_Comm_rank");
  comm_size = required("PMPI_Comm_size");
  comm_test_inter = required("PMPI_Comm_test_inter");
  comm_group = required("PMPI_Comm_group");
  comm_remote_group = required("PMPI_Comm_remote_group");
  win_get_group = required("PMPI_Win_get_group");
  group_size = required("PMPI_Group_size");
  group_translate_ranks = required("PMPI_Group_translate_ranks");
  group_free = required("PMPI_Group_free");
  type_size = required("PMPI_Type_size_x");
  if (library.family == MpiLibrary::Family::open_mpi) {
    from_fortran = {required("PMPI_Comm_f2c"), required("PMPI_Type_f2c"), required("PMPI_Win_f2c"),
                    required("PMPI_Request_f2c")};
  }
  return complete && library.family != MpiLibrary::Family::unknown;
}

}  // namespace jobcard
