// A container inherits LD_PRELOAD, and its loader complains in every process if it cannot load us. So we
// leave ourselves out on the way in. This runs after fork and vfork too, so it takes no lock and no heap.

#include "segments/containers.hpp"

#include <alloca.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "inside/loaded_object.hpp"
#include "inside/undisturbed.hpp"
#include "probe/next_definition.hpp"

namespace jobcard {
namespace {

constexpr std::string_view preload = "LD_PRELOAD=";

const char* own_path = nullptr;
LoadedObject libc;

decltype(::execve)* next_execve = nullptr;
decltype(::execv)* next_execv = nullptr;
decltype(::execvp)* next_execvp = nullptr;
decltype(::execvpe)* next_execvpe = nullptr;

bool names_us(const char* variable) {
  return std::strncmp(variable, preload.data(), preload.size()) == 0 &&
         std::strstr(variable, own_path) != nullptr;
}

/// Separators are left in our place, since the loader passes over any number of them.
void blank_out(char* variable) {
  while (char* const path = std::strstr(variable, own_path)) std::memset(path, ':', std::strlen(own_path));
}

/// Whether we are still there, and the C library is the one that we run on: its start has its build id.
bool can_be_loaded() {
  const Undisturbed caller;
  constexpr std::size_t compared_bytes = 1024;
  const int file = ::access(own_path, R_OK) == 0 ? ::open(libc.info.dlpi_name, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return errno == EMFILE || errno == ENFILE;
  // Mapped, since a read would count as the job's.
  void* const start = ::lseek(file, 0, SEEK_END) < off_t{compared_bytes}
                          ? MAP_FAILED
                          : ::mmap(nullptr, compared_bytes, PROT_READ, MAP_PRIVATE, file, 0);
  ::close(file);
  if (start == MAP_FAILED) return false;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const bool same = std::memcmp(start, reinterpret_cast<const void*>(libc.begin), compared_bytes) == 0;
  ::munmap(start, compared_bytes);
  return same;
}

/// Calls `start` with `environment`, or with a copy that does not name us.
template <class Start>
int with_fit_environment(char* const* environment, const Start& start) {
  std::size_t count = 0;
  bool named = false;
  for (; own_path != nullptr && environment != nullptr && environment[count] != nullptr; ++count)
    named = named || names_us(environment[count]);
  if (!named || can_be_loaded()) return start(environment);
  auto** const copy = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  for (std::size_t at = 0; at < count; ++at) {
    copy[at] = environment[at];
    if (!names_us(copy[at])) continue;
    copy[at] = strdupa(copy[at]);
    blank_out(copy[at]);
  }
  copy[count] = nullptr;
  return start(copy);
}

[[gnu::constructor]] void prepare() {
  next_in_libc(next_execve, "execve");
  next_in_libc(next_execv, "execv");
  next_in_libc(next_execvp, "execvp");
  next_in_libc(next_execvpe, "execvpe");
  libc = object_at(reinterpret_cast<const void*>(::gnu_get_libc_version));
  own_path = object_at(&libc).info.dlpi_name;
  if (own_path == nullptr || !is_container_runtime(program_invocation_short_name)) return;
  // In place, since Go reads its variables from where the kernel put them.
  for (char* const* variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    if (names_us(*variable)) blank_out(*variable);
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
JOBCARD_EXPORT int execve(const char* path, char* const* words, char* const* environment) noexcept {
  return with_fit_environment(
      environment, [&](char* const* fit) { return next_in_libc(next_execve, "execve")(path, words, fit); });
}

JOBCARD_EXPORT int execvpe(const char* file, char* const* words, char* const* environment) noexcept {
  return with_fit_environment(
      environment, [&](char* const* fit) { return next_in_libc(next_execvpe, "execvpe")(file, words, fit); });
}

JOBCARD_EXPORT int execv(const char* path, char* const* words) noexcept {
  return with_fit_environment(environ, [&](char* const* fit) {
    return fit == environ ? next_in_libc(next_execv, "execv")(path, words) : next_execve(path, words, fit);
  });
}

JOBCARD_EXPORT int execvp(const char* file, char* const* words) noexcept {
  return with_fit_environment(environ, [&](char* const* fit) {
    return fit == environ ? next_in_libc(next_execvp, "execvp")(file, words) : next_execvpe(file, words, fit);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace jobcard
