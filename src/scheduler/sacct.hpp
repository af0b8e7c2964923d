#pragma once

#include <string>
#include <vector>

#include "scheduler/dump_reader.hpp"

namespace jobcard {

/// One call of sacct, however many jobs `selection` names. Every attempt of a requeued job is listed.
Failure ask_accounting(const std::vector<std::string>& selection, std::int64_t patience_us,
                       const DumpReader::TakeJob& take_job, const DumpReader::TakeProblem& take_problem);

/// Gives the running steps their figures from sstat. Only the job's owner may ask.
Failure add_live_usage(AccountedJob& job, std::int64_t patience_us);

}  // namespace jobcard
