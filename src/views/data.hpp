#pragma once
// The summary for programs. Every key is always there; docs/json.md describes them.

#include <string>

#include "analysis/summary.hpp"

namespace jobcard {

std::string summary_json(const JobSummary& summary);
std::string summary_json_line(const JobSummary& summary);

/// The JSON's single values, named `section.key`.
std::string summary_csv_header();
std::string summary_csv_row(const JobSummary& summary);

/// A header and a row per thread: the JSON's `threads`.
std::string threads_csv(const JobSummary& summary);

}  // namespace jobcard
