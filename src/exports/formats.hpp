#pragma once
// The formats of `jobcard export`, which docs/export.md describes. Each finishes its files, or leaves none.

#include "analysis/summary.hpp"
#include "os/whole_file.hpp"

namespace jobcard {

Failure write_csv(const JobSummary& summary, WholeFile& file, bool shows_progress);

Failure write_openmetrics(const JobSummary& summary, WholeFile& file, bool shows_progress);

/// Writes `stem`.prv and the files beside it. Returns what its reader should know, which is mostly nothing.
Result<std::string> write_paraver(const JobSummary& summary, const std::string& stem);

}  // namespace jobcard
