#include "probe/next_definition.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "inside/loaded_object.hpp"
#include "inside/undisturbed.hpp"

extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,modernize-avoid-c-arrays): the
// linker's.
[[gnu::visibility("hidden")]] extern const char __ehdr_start[];
[[gnu::visibility("hidden")]] extern const char _end[];
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,modernize-avoid-c-arrays)
}

namespace jobcard {
namespace {

using Binding = NextDefinition::Binding;

int objects_at_start = 0;
std::atomic<Binding*> closable_bindings;
int (*next_dlclose)(void*) = nullptr;

[[gnu::constructor]] void count_objects() {
  ::dl_iterate_phdr(
      [](dl_phdr_info*, std::size_t, void*) {
        ++objects_at_start;
        return 0;
      },
      nullptr);
}

/// A scope is a library with all that it needs.
void* open_scope(const LoadedObject& object) {
  return object.position > 0 ? ::dlopen(object.info.dlpi_name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

bool bind_in(void* scope, const NextDefinition::Wanted& wanted, Binding& binding) {
  void* const target = ::dlsym(scope, wanted.name);
  if (target == nullptr || is_in_probe(target)) return false;
  binding.target = target;
  binding.accepted = wanted.accept != nullptr && wanted.accept(scope == RTLD_NEXT ? RTLD_DEFAULT : scope);
  return true;
}

bool bind_below(const LoadedObject& object, const NextDefinition::Wanted& wanted, Binding& binding) {
  void* const scope = open_scope(object);
  if (scope == nullptr) return false;
  const bool found = bind_in(scope, wanted, binding);
  next_in_libc(next_dlclose, "dlclose")(scope);
  return found;
}

/// The loader looks among the public libraries first, but only among those that were there at the time.
/// True if the answer holds for every caller and for good.
bool resolve(const LoadedObject& caller, const NextDefinition::Wanted& wanted, Binding& binding) {
  void* const everywhere = wanted.we_export_it ? RTLD_NEXT : RTLD_DEFAULT;
  const void* const public_target = ::dlsym(everywhere, wanted.name);
  const int position = public_target != nullptr ? object_at(public_target).position : INT32_MAX;
  const bool is_older = position < objects_at_start || position < caller.position;
  if (!is_older && bind_below(caller, wanted, binding)) return false;
  if (bind_in(everywhere, wanted, binding)) return position < objects_at_start;
  // The caller relies on whoever loaded it, or is not the real one, after a tail call.
  for (LoadedObject any = object_number(1); any.end != 0; any = object_number(any.position + 1)) {
    if (bind_below(any, wanted, binding)) return false;
  }
  ::dprintf(STDERR_FILENO,
            "jobcard: %s called %s, which only jobcard's probe defines. Use 'jobcard run --no-probe'.\n",
            program_invocation_short_name, wanted.name);
  ::_exit(127);
}

}  // namespace

bool is_in_probe(const void* address) {
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  return at >= reinterpret_cast<std::uintptr_t>(__ehdr_start) && at < reinterpret_cast<std::uintptr_t>(_end);
}

void pin_library(const void* address) { open_scope(object_at(address)); }

const Binding& NextDefinition::bind(const void* caller, const Wanted& wanted) {
  const Undisturbed undisturbed;
  // Never freed: another thread may be reading it.
  void* const room = std::calloc(1, sizeof(Binding));
  if (room == nullptr) std::abort();
  Binding& binding = *new (room) Binding{};
  const LoadedObject object = object_at(caller);
  if (resolve(object, wanted, binding)) {
    binding.caller_bytes = UINTPTR_MAX;
  } else {
    binding.first_caller = object.end != 0 ? object.begin : reinterpret_cast<std::uintptr_t>(caller);
    binding.caller_bytes = object.end != 0 ? object.end - object.begin : 1;
    binding.next_of_all = closable_bindings.load();
    while (!closable_bindings.compare_exchange_weak(binding.next_of_all, &binding)) {
    }
  }
  ::dlerror();
  binding.next = first_.load();
  while (binding.next != nullptr && binding.next->caller_bytes == 0) binding.next = binding.next->next;
  first_.store(&binding);  // If this loses another thread's binding, that is made again.
  return binding;
}

/// Another library may take the addresses of one that is closed.
JOBCARD_EXPORT int dlclose(void* handle) noexcept {
  const int result = next_in_libc(next_dlclose, "dlclose")(handle);
  for (Binding* binding = closable_bindings.exchange(nullptr); binding != nullptr;
       binding = binding->next_of_all)
    binding->caller_bytes = 0;
  return result;
}

/// AddressSanitizer stops a program in which another library is loaded before its own.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
JOBCARD_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }

}  // namespace jobcard
