#pragma once

#include <string>

#include "analysis/summary.hpp"

namespace jobcard {

/// The card's tables of steps, marks and attempts, where there are any worth a table.
std::string members_text(const JobSummary& summary);

/// The spread and outliers of an array, or the components of a heterogeneous job.
std::string family_text(const JobSummary& summary);

}  // namespace jobcard
