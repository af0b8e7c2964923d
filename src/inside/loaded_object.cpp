#include "inside/loaded_object.hpp"

#include <algorithm>
#include <span>

namespace jobcard {
namespace {

LoadedObject describe(const dl_phdr_info& info, int position) {
  LoadedObject object{info, UINTPTR_MAX, 0, position};
  for (const auto& part : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    if (part.p_type != PT_LOAD) continue;
    object.begin = std::min<std::uintptr_t>(object.begin, info.dlpi_addr + part.p_vaddr);
    object.end = std::max<std::uintptr_t>(object.end, info.dlpi_addr + part.p_vaddr + part.p_memsz);
  }
  return object;
}

LoadedObject find(const void* address, int position) {
  struct Search {
    const void* address;
    int wanted;
    LoadedObject found;
  } search{address, position, {}};
  for_each_object(&search, [](const LoadedObject& object, void* state) {
    auto& [at, wanted, found] = *static_cast<Search*>(state);
    if (at != nullptr ? object.contains(at) : object.position == wanted) found = object;
    return found.end == 0;
  });
  return search.found;
}

}  // namespace

void for_each_object(void* state, bool (*visit)(const LoadedObject& object, void* state)) {
  struct Walk {
    void* state;
    bool (*visit)(const LoadedObject&, void*);
    int position;
  } walk{state, visit, 0};
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* opaque) {
        Walk& own = *static_cast<Walk*>(opaque);
        return own.visit(describe(*info, own.position++), own.state) ? 0 : 1;
      },
      &walk);
}

LoadedObject object_at(const void* address) { return find(address, -1); }
LoadedObject object_number(int position) { return find(nullptr, position); }

}  // namespace jobcard
