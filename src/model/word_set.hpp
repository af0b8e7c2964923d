#pragma once

#include <string>

#include "model/scan.hpp"

namespace jobcard {

/// Adds to a list with commas those words of another that it lacks, while it is short.
inline void add_words(std::string& list, std::string_view more) {
  constexpr std::size_t longest_bytes = 2048;
  while (!more.empty() && list.size() < longest_bytes) {
    const std::string_view word = take_until(more, ',');
    if (!word.empty() && !list_contains(list, word)) list.append(list.empty() ? "" : ",").append(word);
  }
}

}  // namespace jobcard
