#pragma once

#include "analysis/summary.hpp"

namespace jobcard {

/// Fills a summary from its `nodes` and `measured`.
void take_recorded_figures(JobSummary& summary, bool running);

}  // namespace jobcard
