#pragma once
// The summary for programs. docs/json.md describes every key.

#include <string>

#include "analysis/summary.hpp"

namespace jobcard {

std::string summary_json(const JobSummary& summary);

/// A header and one row: the JSON's single values, named `section.key`.
std::string summary_csv(const JobSummary& summary);

/// A header and a row per thread: the JSON's `threads`.
std::string threads_csv(const JobSummary& summary);

}  // namespace jobcard
