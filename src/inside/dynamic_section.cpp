#include "inside/dynamic_section.hpp"

#include <cstring>
#include <span>

namespace jobcard {

DynamicSection::DynamicSection(const LoadedObject& object)
    : base_(object.info.dlpi_addr), begin_(object.begin) {
  for (const auto& part : std::span(object.info.dlpi_phdr, object.info.dlpi_phnum)) {
    if (part.p_type == PT_DYNAMIC) entries_ = at<const Elf64_Dyn>(base_ + part.p_vaddr);
  }
}

std::uintptr_t DynamicSection::entry(Elf64_Sxword tag) const {
  for (const Elf64_Dyn* item = entries_; item != nullptr && item->d_tag != DT_NULL; ++item) {
    if (item->d_tag == tag) return item->d_un.d_val;
  }
  return 0;
}

std::optional<void*> DynamicSection::find_function(const char* name) const {
  struct GnuHash {
    std::uint32_t buckets;
    std::uint32_t first_symbol;
    std::uint32_t filter_words;
    std::uint32_t filter_shift;
  };
  constexpr Elf64_Half old_version = 0x8000;
  const auto* const header = table<GnuHash>(DT_GNU_HASH);
  if (header == nullptr || header->buckets == 0) return std::nullopt;
  const auto* const buckets =
      reinterpret_cast<const std::uint32_t*>(header + 1) + std::size_t{2} * header->filter_words;
  const std::uint32_t* const chains = buckets + header->buckets;
  const auto* const versions = table<Elf64_Half>(DT_VERSYM);
  std::uint32_t hash = 5381;
  for (const char* letter = name; *letter != '\0'; ++letter)
    hash = 33 * hash + static_cast<unsigned char>(*letter);
  for (std::uint32_t index = buckets[hash % header->buckets]; index != 0; ++index) {
    const Elf64_Sym& symbol = table<Elf64_Sym>(DT_SYMTAB)[index];
    if (symbol.st_shndx != SHN_UNDEF && (versions == nullptr || (versions[index] & old_version) == 0) &&
        std::strcmp(table<char>(DT_STRTAB) + symbol.st_name, name) == 0) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) return std::nullopt;
      return at<void>(base_ + symbol.st_value);
    }
    if ((chains[index - header->first_symbol] & 1U) != 0) break;
  }
  return nullptr;
}

}  // namespace jobcard
