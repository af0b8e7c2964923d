#pragma once
// The summary for programs. Every key is always there; docs/json.md describes them.

#include <string>

#include "findings/diagnosis.hpp"

namespace jobcard {

std::string summary_json(const JobSummary& summary, const Diagnosis& diagnosis);
std::string summary_json_line(const JobSummary& summary, const Diagnosis& diagnosis);

/// The JSON's single values, named `section.key`.
std::string summary_csv_header();
std::string summary_csv_row(const JobSummary& summary, const Diagnosis& diagnosis);

/// A header and a row per thread: the JSON's `threads`.
std::string threads_csv(const JobSummary& summary);

}  // namespace jobcard
