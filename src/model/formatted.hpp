#pragma once

#include <fmt/core.h>

#include <string>

namespace jobcard {

std::string format_erased(fmt::string_view pattern, fmt::format_args parts);

/// fmt::format, compiled once. We take fmt as headers, and then each file that calls it builds for 5 s more.
template <class... Parts>
std::string formatted(fmt::format_string<Parts...> pattern, Parts&&... parts) {
#if FMT_VERSION < 100000
  return format_erased(pattern, fmt::make_format_args(parts...));
#else
  return format_erased(pattern.get(), fmt::make_format_args(parts...));
#endif
}

}  // namespace jobcard
