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
    int next;
    LoadedObject found;
  } search{address, position, 0, {}};
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* state) {
        auto& [at, wanted, next, found] = *static_cast<Search*>(state);
        const int here = next++;
        if (at == nullptr && here != wanted) return 0;
        const LoadedObject object = describe(*info, here);
        if (at != nullptr && !object.contains(at)) return 0;
        found = object;
        return 1;
      },
      &search);
  return search.found;
}

}  // namespace

LoadedObject object_at(const void* address) { return find(address, -1); }
LoadedObject object_number(int position) { return find(nullptr, position); }

}  // namespace jobcard
