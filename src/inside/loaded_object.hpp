#pragma once

#include <link.h>

#include <cstdint>

namespace jobcard {

/// The program or one of its libraries.
struct LoadedObject {
  dl_phdr_info info{};
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;  ///< 0 if there is no such object.
  int position = 0;        ///< In the order of loading; the program is first.

  [[nodiscard]] bool contains(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - begin < end - begin;
  }
};

/// Unlike dladdr, these do not wait for a dlopen in another thread.
LoadedObject object_at(const void* address);
LoadedObject object_number(int position);
/// While `visit` returns true. No object is unloaded meanwhile.
void for_each_object(void* state, bool (*visit)(const LoadedObject& object, void* state));

}  // namespace jobcard
