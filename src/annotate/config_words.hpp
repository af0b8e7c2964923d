#pragma once
// The one syntax of configurations, and of the lists inside them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.hpp"

namespace jobcard {

/// `word`, `word=value` or `word(value)`.
struct ConfigItem {
  std::string word;
  std::optional<std::string> value;  ///< From parentheses it is as it was written, to be split in turn.
};

/// Splits at the commas. Blanks separate, and double quotes and backslashes protect.
Result<std::vector<ConfigItem>> split_items(std::string_view text);

}  // namespace jobcard
