#pragma once
// How a node on which no step has run learns that its job is recorded: the script's node leaves the plan in
// the user's home, which is the one folder that the extern step can find.

#include "allocation/plan.hpp"

namespace jobcard {

void leave_plan(const AllocationPlan& plan);
void remove_plan(const std::string& raw_job_id);
/// Nothing if there is none, or one from well before `job_start_unix_us`: of another attempt or cluster.
std::optional<AllocationPlan> find_plan(const std::string& raw_job_id, std::int64_t job_start_unix_us);

}  // namespace jobcard
