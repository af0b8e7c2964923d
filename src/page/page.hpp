#pragma once

#include <string>

#include "charts/story.hpp"
#include "model/result.hpp"

namespace jobcard {

/// One HTML file that needs no other. Words and tables are markup, and its script draws the charts.
Result<std::string> draw_page(const Story& story);

}  // namespace jobcard
