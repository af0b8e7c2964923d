#pragma once

#include <string>

#include "annotate/config.hpp"
#include "annotate/gather.hpp"

namespace jobcard {

/// Writes a report's text where the request says, after the metadata if it asks for that. A report that
/// cannot go to its file goes to standard error. It needs a TextLocale.
void write_report(const Request& request, const std::string& text, Place place);

}  // namespace jobcard
