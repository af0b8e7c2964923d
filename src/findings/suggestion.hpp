#pragma once

#include <span>
#include <string>
#include <vector>

#include "findings/rule.hpp"

namespace jobcard {

/// What to ask for next time.
struct Suggestion {
  Reading cpus;
  Reading gpus;
  Reading memory_bytes;  ///< Per node.
  Figure time_s;
  std::vector<std::string> lines;  ///< To paste. Empty if nothing is to change.
};

/// `found_ids` also has the findings that are not `shown`. Those about the request get their part of the
/// lines to paste, since only all findings together tell which changes are safe.
Suggestion suggest(const JobSummary& job, std::span<const std::string_view> found_ids,
                   std::span<Finding> shown, const Thresholds& limits);

}  // namespace jobcard
