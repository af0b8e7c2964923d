#pragma once
// The rules' own texts, for `jobcard explain` and as the manual's page.

#include <string>

#include "findings/rule.hpp"
#include "views/terminal.hpp"

namespace jobcard {

std::string rules_text();
/// With the thresholds that are in force.
std::string explanation_text(const Rule& rule, const Thresholds& limits, TextStyle style);
/// Every rule, with the default thresholds.
std::string rules_markdown();

}  // namespace jobcard
