#pragma once

#include <string>

#include "findings/diagnosis.hpp"
#include "views/terminal.hpp"
#include "views/tree_writer.hpp"

namespace jobcard {

/// The worst three, for the card.
std::string findings_text(const Diagnosis& diagnosis, TextStyle style);
/// Those that the card leaves out.
std::string more_findings_text(const Diagnosis& diagnosis, TextStyle style);
std::string next_time_text(const Suggestion& suggested, TextStyle style);

void put_findings(TreeWriter& out, const Diagnosis& diagnosis);
void put_suggestion(TreeWriter& out, const Suggestion& suggested);

}  // namespace jobcard
