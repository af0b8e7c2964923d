#pragma once

#include "annotate/region_stack.hpp"
#include "annotate/values.hpp"

namespace jobcard {

struct ThreadState {
  ThreadState* next_spare = nullptr;
  bool is_in_mpi = false;
  bool awaits_first_iteration = false;
  int watched_loops = 0;  ///< Open ones that a loop report follows.
  ValueStack values;
  std::array<std::uint16_t, 256> recent_attributes{};
  RegionStack regions;

  /// The attribute that a name at this address may have had last time.
  std::uint16_t& recent_attribute(const char* name) {
    return recent_attributes[reinterpret_cast<std::uintptr_t>(name) / 2 % recent_attributes.size()];
  }
};

/// One word, so that the loader has room for it even if the library comes late.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState* known_thread = nullptr;

/// Takes over the state and the tree of a thread that has ended, if there is one.
[[gnu::cold]] ThreadState& meet_thread();

inline ThreadState& this_thread() { return known_thread != nullptr ? *known_thread : meet_thread(); }

/// In a forked child, before the parent's segment is let go.
void forget_other_threads();

}  // namespace jobcard
