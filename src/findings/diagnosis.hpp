#pragma once

#include <string_view>
#include <vector>

#include "findings/rule.hpp"
#include "findings/suggestion.hpp"

namespace jobcard {

/// What the site and the user want judged.
struct Policy {
  Thresholds limits;
  std::vector<std::string_view> silenced;  ///< Ids of rules.
};

struct Diagnosis {
  std::vector<Finding> findings;  ///< Worst first, without symptoms and silenced ones.
  Suggestion suggested;
  bool is_too_short_to_judge = false;  ///< Its request, at least.
};

Diagnosis diagnose(const JobSummary& job, const Policy& policy);

}  // namespace jobcard
