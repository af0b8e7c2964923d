#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "segments/region_segment.hpp"

namespace jobcard {

/// A copy of a region's name, made in less time than a call of strlen takes.
class NameCopy {
 public:
  /// Like the C library, it reads whole aligned words, which never reach into another page.
  [[gnu::no_sanitize_address]] void assign(const char* name) {
    static_assert(std::endian::native == std::endian::little);
    skipped_bytes_ = reinterpret_cast<std::uintptr_t>(name) % sizeof(Word);
    const char* const from = name - skipped_bytes_;
    Word word = 0;
    std::memcpy(&word, from, sizeof word);
    word |= (Word{1} << (8 * skipped_bytes_)) - 1;
    words_[0] = word;
    for (std::size_t count = 1; !has_zero_byte(word) && count < words_.size(); ++count) {
      std::memcpy(&word, from + count * sizeof word, sizeof word);
      words_[count] = word;
    }
  }

  const char* c_str() {
    char* const name = reinterpret_cast<char*>(words_.data()) + skipped_bytes_;
    name[most_region_name_bytes] = '\0';
    return name;
  }

 private:
  using Word = std::uint64_t;

  static bool has_zero_byte(Word word) {
    return ((word - 0x0101010101010101U) & ~word & 0x8080808080808080U) != 0;
  }

  std::size_t skipped_bytes_;
  std::array<Word, most_region_name_bytes / sizeof(Word) + 2> words_;
};

}  // namespace jobcard
