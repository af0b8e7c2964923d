#pragma once

#include "analysis/summary.hpp"

namespace jobcard {

/// Fills a summary from its `nodes` and `measured`.
void take_recorded_figures(JobSummary& summary, bool running);

std::vector<JobSummary::Stretch> summarise_timeline(const std::vector<TimelineRecord>& points);

}  // namespace jobcard
