#pragma once

#include <string>

#include "analysis/summary.hpp"

namespace jobcard {

struct Circumstances {
  bool collectors_run;
  bool job_goes_on;
  bool damaged;
};

/// Sets the state, the out-of-memory kills and the reasons why a card is partial, from what was
/// recorded and from `accounted`, the row of the job or step, if there is one.
void judge_ending(JobSummary& summary, const AccountingRow* accounted, const Circumstances& known);

/// "SIGTERM", or "signal 40" for one without a name.
std::string signal_name(std::int64_t signal);

/// Whether Slurm's word for a state means that the job has not ended.
bool is_unfinished(std::string_view state);

}  // namespace jobcard
