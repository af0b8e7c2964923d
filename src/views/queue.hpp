#pragma once

#include <string>
#include <vector>

#include "scheduler/squeue.hpp"

namespace jobcard {

/// If `fold`, three or more jobs with the same owner, name, partition, state and reason share a row.
std::string queue_text(const std::vector<QueuedJob>& jobs, bool fold, bool show_user);

}  // namespace jobcard
