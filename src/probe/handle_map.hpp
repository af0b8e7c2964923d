#pragma once

#include <cstdlib>
#include <span>

#include "inside/mpi_library.hpp"

namespace jobcard {

/// Values by an MPI handle and a number. MPI reuses its handles, so nothing need be removed.
template <class Value>
class HandleMap {
 public:
  /// Null if it is not there.
  Value* find(Word handle, std::int32_t number) {
    if (capacity_ == 0) return nullptr;
    Entry& entry = place_of(handle, number);
    return entry.used ? &entry.value : nullptr;
  }

  /// Does nothing if there is no room.
  void put(Word handle, std::int32_t number, const Value& value) {
    if (Value* const known = find(handle, number)) {
      *known = value;
    } else if (2 * size_ < capacity_ || grow()) {
      place_of(handle, number) = {handle, number, true, value};
      ++size_;
    }
  }

 private:
  struct Entry {
    Word handle;
    std::int32_t number;
    bool used;
    Value value;
  };

  Entry& place_of(Word handle, std::int32_t number) {
    const Word mixed =
        (handle ^ (static_cast<Word>(number) << 40U) ^ static_cast<Word>(number)) * 0x9e3779b97f4a7c15U;
    for (std::size_t at = mixed >> 40U;; ++at) {
      Entry& entry = entries_[at & (capacity_ - 1)];
      if (!entry.used || (entry.handle == handle && entry.number == number)) return entry;
    }
  }

  bool grow() {
    constexpr std::size_t largest_capacity = std::size_t{1} << 20;
    const std::size_t capacity = capacity_ == 0 ? 64 : 2 * capacity_;
    auto* const entries =
        static_cast<Entry*>(capacity <= largest_capacity ? std::calloc(capacity, sizeof(Entry)) : nullptr);
    if (entries == nullptr) return false;
    const std::span old(entries_, capacity_);
    entries_ = entries;
    capacity_ = capacity;
    for (const Entry& entry : old) {
      if (entry.used) place_of(entry.handle, entry.number) = entry;
    }
    std::free(old.data());
    return true;
  }

  Entry* entries_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
};

}  // namespace jobcard
