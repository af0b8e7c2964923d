#pragma once
// A story as the bytes of a file, drawn by Cairo.

#include "charts/story.hpp"

namespace jobcard {

/// How many rows a story's tables should have for a PDF.
inline constexpr std::size_t pdf_table_rows = 24;

Result<std::string> draw_pdf(const Story& story);
/// All of the story's tracks, and nothing else.
Result<std::string> draw_png(const Story& story);
Result<std::string> draw_svg(const Story& story);

}  // namespace jobcard
