#pragma once

#include <dlfcn.h>

#include <cstdint>

namespace jobcard {

/// A function of a vendor's library, found by name at its first call. `Library` gives `handle()`, the status
/// `missing`, and `is_final(status)` for the answers after which it is not asked again.
template <class Library, class... Arguments>
class VendorCall {
 public:
  using Status = std::uint32_t;
  using Function = Status(Arguments...);

  /// `older` is for libraries that lack `name`.
  explicit constexpr VendorCall(const char* name, const char* older = nullptr) : name_(name), older_(older) {}

  Status operator()(Arguments... arguments) {
    if (refusal_ != 0) return refusal_;
    if (function_ == nullptr) function_ = find(name_);
    if (function_ == nullptr) function_ = find(older_);
    if (function_ == nullptr) return refusal_ = Library::missing;
    const Status status = function_(arguments...);
    if (Library::is_final(status)) refusal_ = status;
    return status;
  }

 private:
  static Function* find(const char* name) {
    void* const library = Library::handle();
    return name != nullptr && library != nullptr ? reinterpret_cast<Function*>(::dlsym(library, name))
                                                 : nullptr;
  }

  const char* name_;
  const char* older_;
  Function* function_ = nullptr;
  Status refusal_ = 0;
};

}  // namespace jobcard
