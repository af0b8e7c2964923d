#pragma once

#include <optional>

#include "inside/loaded_object.hpp"

namespace jobcard {

template <class Target>
Target* at(std::uintptr_t address) {
  return reinterpret_cast<Target*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// The loader's tables in one object.
class DynamicSection {
 public:
  explicit DynamicSection(const LoadedObject& object);

  /// 0 if it is absent.
  [[nodiscard]] std::uintptr_t entry(Elf64_Sxword tag) const;

  /// The loader has made these addresses absolute, except where it cannot write them.
  template <class Row>
  [[nodiscard]] const Row* table(Elf64_Sxword tag) const {
    const std::uintptr_t address = entry(tag);
    return at<const Row>(address != 0 && address < begin_ ? address + base_ : address);
  }

  /// Unlike dlsym, this does not wait for a dlopen in another thread. Null if the object does not define the
  /// function, and nothing if only dlsym can tell.
  [[nodiscard]] std::optional<void*> find_function(const char* name) const;

 private:
  std::uintptr_t base_;
  std::uintptr_t begin_;
  const Elf64_Dyn* entries_ = nullptr;
};

}  // namespace jobcard
