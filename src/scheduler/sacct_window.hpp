#pragma once

#include "scheduler/sacct.hpp"

namespace jobcard {

/// The options with which sacct lists a window of time. Without an end, it lasts until now.
std::vector<std::string> window_options(std::int64_t since_unix_s, Reading until_unix_s);

/// The jobs of a window, each with all its steps. sacct leaves out steps that lie outside it, and their CPU
/// time, so jobs that ran across its ends cost up to three more calls. `whose` is sacct's option for that.
Failure ask_window(std::int64_t since_unix_s, Reading until_unix_s, const std::string& whose,
                   std::int64_t patience_us, const DumpReader::TakeJob& take_job,
                   const DumpReader::TakeProblem& take_problem);

}  // namespace jobcard
