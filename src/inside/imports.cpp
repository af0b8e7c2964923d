#include "inside/imports.hpp"

#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>

#include "inside/dynamic_section.hpp"
#include "inside/undisturbed.hpp"

namespace jobcard {
namespace {

#ifdef __x86_64__
constexpr std::array<std::uint64_t, 2> function_slots{R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT};
#elifdef __aarch64__
constexpr std::array<std::uint64_t, 2> function_slots{R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT};
#else
constexpr std::array<std::uint64_t, 0> function_slots{};
#endif

class Imports {
 public:
  explicit Imports(const LoadedObject& object) : object_(object), dynamic_(object) {
    const std::uintptr_t base = object.info.dlpi_addr;
    for (const auto& part : std::span(object.info.dlpi_phdr, object.info.dlpi_phnum)) {
      if (part.p_type != PT_GNU_RELRO) continue;
      read_only_begin_ = page_of(base + part.p_vaddr);
      read_only_end_ = page_of(base + part.p_vaddr + part.p_memsz);
    }
  }

  void offer(Redirect redirect) const {
    offer(dynamic_.table<Elf64_Rela>(DT_JMPREL), dynamic_.entry(DT_PLTRELSZ), redirect);
    offer(dynamic_.table<Elf64_Rela>(DT_RELA), dynamic_.entry(DT_RELASZ), redirect);
  }

 private:
  [[nodiscard]] std::uintptr_t page_of(std::uintptr_t address) const {
    return address / page_bytes_ * page_bytes_;
  }

  void offer(const Elf64_Rela* relocations, std::size_t bytes, Redirect redirect) const {
    const auto* const symbols = dynamic_.table<Elf64_Sym>(DT_SYMTAB);
    const auto* const names = dynamic_.table<char>(DT_STRTAB);
    for (const Elf64_Rela& relocation : std::span(relocations, bytes / sizeof *relocations)) {
      if (std::count(function_slots.begin(), function_slots.end(), ELF64_R_TYPE(relocation.r_info)) == 0)
        continue;
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      const char* const name = names + symbol.st_name;
      const std::uintptr_t slot = object_.info.dlpi_addr + relocation.r_offset;
      void* const bound = *at<void*>(slot);
      if (symbol.st_shndx != SHN_UNDEF || bound == nullptr || ::strncasecmp(name, "mpi_", 4) != 0) continue;
      if (void* const other =
              redirect(name, object_.contains(bound) ? nullptr : bound, at<void>(object_.begin)))
        store(slot, other);
    }
  }

  void store(std::uintptr_t slot, void* function) const {
    const bool read_only = slot >= read_only_begin_ && slot < read_only_end_;
    if (read_only && ::mprotect(at<void>(page_of(slot)), page_bytes_, PROT_READ | PROT_WRITE) != 0) return;
    __atomic_store_n(at<void*>(slot), function, __ATOMIC_RELEASE);
    if (read_only) ::mprotect(at<void>(page_of(slot)), page_bytes_, PROT_READ);
  }

  const LoadedObject& object_;
  DynamicSection dynamic_;
  std::uintptr_t page_bytes_ = static_cast<std::uintptr_t>(::getpagesize());
  std::uintptr_t read_only_begin_ = 0;
  std::uintptr_t read_only_end_ = 0;
};

}  // namespace

void redirect_mpi_imports(Redirect redirect) {
  const Undisturbed caller;
  for (LoadedObject object = object_number(0); object.end != 0; object = object_number(object.position + 1)) {
    if (!object.contains(reinterpret_cast<const void*>(&redirect_mpi_imports)))
      Imports(object).offer(redirect);
  }
}

}  // namespace jobcard
