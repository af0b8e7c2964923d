#pragma once

#include <string>
#include <vector>

#include "model/units.hpp"

namespace jobcard {

struct QueuedJob {
  std::string id;
  std::string raw_id;
  std::string partition;
  std::string name;
  std::string user;
  std::string state;
  std::string reason;
  std::string node_list;
  std::string elapsed;
  std::string start;  ///< When it did, or is expected to.
  Reading elapsed_us;
  Reading limit_us;
  std::string comment{};
};

/// One call of squeue.
Result<std::vector<QueuedJob>> ask_queue(const std::vector<std::string>& selection, std::int64_t patience_us);

/// Why a job waits, in plain words. Empty for a reason that we have none for.
std::string_view explain_reason(std::string_view reason);

}  // namespace jobcard
