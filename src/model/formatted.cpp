#include "model/formatted.hpp"

#include <fmt/format.h>

namespace jobcard {

std::string format_erased(fmt::string_view pattern, fmt::format_args parts) {
  return fmt::vformat(pattern, parts);
}

}  // namespace jobcard
