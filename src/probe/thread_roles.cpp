#include "probe/thread_roles.hpp"

#include <cstring>

#include "inside/loaded_object.hpp"
#include "probe/mpi_rank.hpp"

namespace jobcard {
namespace {

void* find_object = nullptr;

[[gnu::constructor]] void look_for_find_object() {
  find_object = ::dlsym(RTLD_NEXT, "_dl_find_object");
  ::dlerror();
}

/// `prefixes` each end with a blank. Python's packages add a hash to the names of their copies.
bool starts_with_any(const char* name, const char* prefixes) {
  for (const char* end = nullptr; (end = std::strchr(prefixes, ' ')) != nullptr; prefixes = end + 1) {
    if (std::strncmp(name, prefixes, static_cast<std::size_t>(end - prefixes)) == 0) return true;
  }
  return false;
}

ThreadRole role_of_library(const char* path) {
  const char* const slash = path != nullptr ? std::strrchr(path, '/') : nullptr;
  if (slash == nullptr) return ThreadRole::other;
  const char* const name = slash + 1;
  if (starts_with_any(name, "libgomp libomp. libomp- libomp5 libiomp libnvomp libcraymp "))
    return ThreadRole::openmp;
  if (starts_with_any(name, "libcuda libnvidia- libnccl libamdhip libhsa- librccl libze_ libigdrcl "))
    return ThreadRole::gpu;
  if (starts_with_any(
          name,
          "libmpi. libmpi_ libmpich libopen-pal libopen-rte libpmi mca_ libucs libucp libfabric libpsm "))
    return ThreadRole::mpi;
  return ThreadRole::other;
}

/// Null if it cannot be had. Fork does not reset the lock on the list of libraries, and dladdr waits for a
/// dlopen, so a child needs the function without locks that came with glibc 2.35.
const char* library_at(const void* address, bool we_were_forked) {
  if (!we_were_forked) return object_at(address).info.dlpi_name;
  struct Found {
    std::array<void*, 3> flags_and_range;
    const link_map* library;
    std::array<void*, 16> rest;
  } found{};
  const auto find = reinterpret_cast<int (*)(const void*, Found*)>(find_object);
  return find != nullptr && find(address, &found) == 0 ? found.library->l_name : nullptr;
}

ThreadRole role_at(const void* address, bool we_were_forked) {
  static std::array<std::atomic<std::uintptr_t>, 61> remembered;
  const auto key = reinterpret_cast<std::uintptr_t>(address);
  std::atomic<std::uintptr_t>& entry = remembered[key % remembered.size()];
  if (const std::uintptr_t known = entry; known / 4 == key) return static_cast<ThreadRole>(known % 4);
  const ThreadRole role = role_of_library(library_at(address, we_were_forked));
  entry = key * 4 + static_cast<std::uintptr_t>(role);
  return role;
}

}  // namespace

ThreadRole role_of_new_thread(const void* routine, const void* creator, bool we_were_forked) {
  ThreadRole role = role_at(routine, we_were_forked);
  if (role == ThreadRole::other) role = role_at(creator, we_were_forked);
  // Whatever a vendor calls its libraries, the threads that MPI_Init starts are MPI's.
  return role == ThreadRole::other && own_lane != nullptr && mpi_rank.is_starting ? ThreadRole::mpi : role;
}

}  // namespace jobcard
