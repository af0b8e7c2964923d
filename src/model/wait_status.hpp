#pragma once

#include <sys/wait.h>

#include "model/records.hpp"

namespace jobcard {

inline void set_wait_status(RunRecord& run, int status) {
  run.signal = WIFSIGNALED(status) ? Reading(WTERMSIG(status)) : std::nullopt;
  run.exit_code = WIFSIGNALED(status) ? std::nullopt : Reading(WEXITSTATUS(status));
}

}  // namespace jobcard
