#pragma once

#include <string_view>

namespace jobcard {

/// One line on stderr. It is dropped if nobody reads there for a second.
void warn(std::string_view message);

}  // namespace jobcard
