#pragma once
// What the rules about the request share.

#include "findings/rule.hpp"
#include "findings/sizing.hpp"

namespace jobcard {

using DemandJudge = std::optional<Finding> (*)(const Demand& demand, const Thresholds& limits);

/// The dearest finding of any of the job's components, with the cost of all.
std::optional<Finding> judge_demands(const JobSummary& job, const Thresholds& limits, DemandJudge judge);

/// "The job", "Component 12+1", "This command", or for an array "Its" `superlative` "task".
std::string subject(const Demand& demand, std::string_view superlative);
/// "The job", or for an array "3 of 40 tasks, first 12_7,".
std::string subject(const Demand& demand, const Demand::Kills& kills);

/// `advice`, with a warning if the figures are not of a whole job.
std::string if_whole(const Demand& demand, const std::string& advice);

/// All that the job held for that long.
Cost all_held(const Demand& demand, double seconds);

}  // namespace jobcard
