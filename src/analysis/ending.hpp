#pragma once

#include <string>
#include <vector>

#include "recording/reader.hpp"

namespace jobcard {

struct Ending {
  std::string state;
  std::vector<std::string> partial_because;
  Reading oom_kills;
};

/// How a run ended, and what its recording lacks.
Ending judge_ending(const Recording& recording, bool running);

/// "SIGTERM", or "signal 40" for one without a name.
std::string signal_name(std::int64_t signal);

}  // namespace jobcard
