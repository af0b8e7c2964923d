#include "annotate/symbols.hpp"

#include <dlfcn.h>

#include "inside/loaded_object.hpp"

namespace jobcard {
namespace {

bool may_open_libraries = false;
void* private_mpi = nullptr;

void* look_up(void* scope, const char* name) {
  void* const symbol = ::dlsym(scope, name);
  if (symbol == nullptr) ::dlerror();  // Our failures are not the program's to find.
  return symbol;
}

/// A program at a fixed address that takes a function's address lends it its own stub.
bool is_stub_in_program(void* address) {
  Dl_info place{};
  void* symbol = nullptr;
  return object_number(0).contains(address) && ::dladdr1(address, &place, &symbol, RTLD_DL_SYMENT) != 0 &&
         (symbol == nullptr || static_cast<const Elf64_Sym*>(symbol)->st_shndx == SHN_UNDEF);
}

/// The first library that defines `name`, which then stays loaded.
void* open_library_with(const char* name) {
  if (!may_open_libraries) return nullptr;
  for (LoadedObject object = object_number(1); object.end != 0; object = object_number(object.position + 1)) {
    void* const library = ::dlopen(object.info.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    if (object.contains(look_up(library, name))) return library;
    ::dlclose(library);
  }
  return nullptr;
}

}  // namespace

void allow_opening_libraries() { may_open_libraries = true; }

void* find_mpi_symbol(const char* name) {
  return look_up(private_mpi != nullptr ? private_mpi : RTLD_DEFAULT, name);
}

void* find_target_of_import(const char* name, void* bound) {
  if (find_mpi_symbol("PMPI_Initialized") == nullptr) private_mpi = open_library_with("PMPI_Initialized");
  void* const target = bound != nullptr ? bound : look_up(RTLD_DEFAULT, name);
  if (target != nullptr && !is_stub_in_program(target)) return target;
  void* const library = open_library_with(name);
  return library != nullptr ? look_up(library, name) : nullptr;
}

}  // namespace jobcard
