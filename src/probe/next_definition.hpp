#pragma once
// Which function a caller would have reached without us.

#include <dlfcn.h>

#include <atomic>
#include <cstdint>

#define JOBCARD_EXPORT extern "C" [[gnu::visibility("default")]]

namespace jobcard {

/// For libc's functions, which every caller shares.
template <class Function>
Function* next_in_libc(Function*& known, const char* name) {
  if (__atomic_load_n(&known, __ATOMIC_RELAXED) == nullptr)
    __atomic_store_n(&known, reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name)), __ATOMIC_RELAXED);
  return __atomic_load_n(&known, __ATOMIC_RELAXED);
}

bool is_in_probe(const void* address);

/// Keeps the library at this address loaded for good.
void pin_library(const void* address);

/// A library that is loaded privately, as Python's modules are, may bring its own OpenMP runtime or MPI
/// stub. Sending its calls to another's copy would change its results, so each caller has its own answer.
class NextDefinition {
 public:
  struct Binding {
    std::uintptr_t first_caller;
    std::atomic<std::uintptr_t>
        caller_bytes;  ///< 0 once any library has been closed, until it is made again.
    void* target;
    bool accepted;
    Binding* next;
    Binding* next_of_all;
  };

  struct Wanted {
    const char* name;
    bool we_export_it = true;
    /// Judges the scope, a handle for dlsym, that the definition was found in.
    bool (*accept)(void* scope) = nullptr;
    /// An address in the library that is known to serve this caller.
    const void* library = nullptr;
  };

  /// Null if `bind` is needed.
  [[nodiscard]] const Binding* known(const void* caller) const {
    const Binding* binding = first_.load(std::memory_order_acquire);
    while (binding != nullptr && reinterpret_cast<std::uintptr_t>(caller) - binding->first_caller >=
                                     binding->caller_bytes.load(std::memory_order_relaxed))
      binding = binding->next;
    return binding;
  }

  /// If nothing defines the function, this ends the program as the loader would have.
  const Binding& bind(const void* caller, const Wanted& wanted);

 private:
  std::atomic<Binding*> first_;
};

}  // namespace jobcard
