#pragma once

#include <string>

#include "analysis/comparison.hpp"
#include "views/terminal.hpp"

namespace jobcard {

std::string comparison_text(const Comparison& comparison, TextStyle style);
std::string comparison_json(const Comparison& comparison);
/// A header and a row for each job.
std::string comparison_csv(const Comparison& comparison);

}  // namespace jobcard
