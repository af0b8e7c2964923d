#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace jobcard {

/// `text` with '?' for whatever the locale cannot print and for what could steer a terminal.
/// If it is wider than `most_columns`, it is cut and ends in '~'.
std::string printable(std::string_view text, std::size_t most_columns = SIZE_MAX);

/// How wide printable text is on a terminal.
std::size_t columns_of(std::string_view text);

}  // namespace jobcard
