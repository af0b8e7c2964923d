#include "probe/next_definition.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <utility>

#include "inside/dynamic_section.hpp"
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

/// dlsym waits while another thread is in dlopen, whose constructors may in turn be waiting for this one. So
/// we do without it where there is no choice to make. Null if there is.
void* find_only_definition(const NextDefinition::Wanted& wanted) {
  if (wanted.accept != nullptr) return nullptr;
  struct Search {
    const char* name;
    bool is_past_us;
    void* found;
    int choices;
  } search{wanted.name, false, nullptr, 0};
  for_each_object(&search, [](const LoadedObject& object, void* state) {
    auto& [name, is_past_us, found, choices] = *static_cast<Search*>(state);
    if (!std::exchange(is_past_us, is_past_us || object.contains(&objects_at_start))) return true;
    const std::optional<void*> definition = DynamicSection(object).find_function(name);
    if (definition == nullptr) return true;
    found = definition.value_or(nullptr);
    return ++choices == 1 && object.position >= objects_at_start;
  });
  if (search.choices == 1 && search.found != nullptr) return search.found;
  if (wanted.library == nullptr) return nullptr;
  return DynamicSection(object_at(wanted.library)).find_function(wanted.name).value_or(nullptr);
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
  Binding found{};
  const LoadedObject object = object_at(caller);
  found.target = find_only_definition(wanted);
  bool is_for_good = object_at(found.target).position < objects_at_start;
  if (found.target == nullptr) {
    is_for_good = resolve(object, wanted, found);
    ::dlerror();
  }
  std::uintptr_t caller_bytes = UINTPTR_MAX;
  if (!is_for_good) {
    found.first_caller = object.end != 0 ? object.begin : reinterpret_cast<std::uintptr_t>(caller);
    caller_bytes = object.end != 0 ? object.end - object.begin : 1;
  }
  for (Binding* same = first_.load(); same != nullptr; same = same->next) {
    if (same->first_caller != found.first_caller || same->target != found.target ||
        same->accepted != found.accepted)
      continue;
    same->caller_bytes = caller_bytes;
    return *same;
  }
  // Never freed: another thread may be reading it.
  void* const room = std::calloc(1, sizeof(Binding));  // NOLINT(misc-const-correctness): it is built in.
  if (room == nullptr) std::abort();
  Binding& binding =
      *new (room) Binding{found.first_caller, caller_bytes, found.target, found.accepted, nullptr, nullptr};
  while (!is_for_good && !closable_bindings.compare_exchange_weak(binding.next_of_all, &binding)) {
  }
  while (!first_.compare_exchange_weak(binding.next, &binding)) {
  }
  return binding;
}

/// Another library may take the addresses of one that is closed.
JOBCARD_EXPORT int dlclose(void* handle) noexcept {
  const int result = next_in_libc(next_dlclose, "dlclose")(handle);
  for (Binding* binding = closable_bindings.load(); binding != nullptr; binding = binding->next_of_all)
    binding->caller_bytes = 0;
  return result;
}

/// AddressSanitizer stops a program in which another library is loaded before its own.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
JOBCARD_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }

}  // namespace jobcard
