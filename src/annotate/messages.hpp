#pragma once

#include <string>
#include <string_view>

namespace jobcard {

/// One line on standard error. Whatever could steer a terminal is replaced.
void warn(std::string_view text);

inline std::string quoted(std::string_view name) { return '"' + std::string(name) + '"'; }

}  // namespace jobcard
