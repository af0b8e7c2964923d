#pragma once
// Files that embed.cmake puts into the program.

#include <string_view>

namespace jobcard {

extern const std::string_view page_style;
extern const std::string_view page_script;         ///< dygraphs, and then ours.
extern const std::string_view page_script_sha256;  ///< In base 64.
extern const std::string_view dygraphs_licence;

}  // namespace jobcard
