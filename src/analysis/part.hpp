#pragma once

#include "analysis/summary.hpp"

namespace jobcard {

/// Narrows one file's snapshot to the selection, as if only that had been recorded. A mark that was
/// set several times gives their sum. False if the file has none of it.
bool narrow(Snapshot& snapshot, const Selection& selection);

/// One row for each step or mark on these nodes, in the order in which they started.
std::vector<JobSummary::Member> list_parts(const std::vector<Snapshot>& nodes, PartKind kind);

}  // namespace jobcard
