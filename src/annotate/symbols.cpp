#include "annotate/symbols.hpp"

#include <dlfcn.h>

#include <atomic>

#include "inside/loaded_object.hpp"

namespace jobcard {
namespace {

std::atomic<bool> may_search_libraries;

void* search_libraries(const char* name) {
  for (LoadedObject object = object_number(1); object.end != 0; object = object_number(object.position + 1)) {
    void* const library = ::dlopen(object.info.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* const symbol = ::dlsym(library, name);
    ::dlclose(library);
    if (object.contains(symbol)) return symbol;
  }
  return nullptr;
}

}  // namespace

bool is_stub_in_program(void* address) {
  Dl_info place{};
  void* symbol = nullptr;
  return object_number(0).contains(address) && ::dladdr1(address, &place, &symbol, RTLD_DL_SYMENT) != 0 &&
         (symbol == nullptr || static_cast<const Elf64_Sym*>(symbol)->st_shndx == SHN_UNDEF);
}

void allow_search_of_libraries() { may_search_libraries = true; }

void* find_definition(const char* name) {
  void* symbol = ::dlsym(RTLD_DEFAULT, name);
  if (symbol == nullptr || is_stub_in_program(symbol))
    symbol = may_search_libraries ? search_libraries(name) : nullptr;
  ::dlerror();  // Our failures are not the program's to find.
  return symbol;
}

}  // namespace jobcard
