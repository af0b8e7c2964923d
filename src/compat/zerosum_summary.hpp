#pragma once

#include <map>
#include <string>

#include "analysis/summary.hpp"

namespace jobcard {

/// What ZeroSum prints of a process at its end, by rank. A command without ranks is rank 0.
std::map<std::int64_t, std::string> zerosum_summaries(const JobSummary& summary);

}  // namespace jobcard
