#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "analysis/summary.hpp"
#include "findings/finding.hpp"
#include "findings/thresholds.hpp"

namespace jobcard {

/// What a rule looks at, which decides how long a job must have run for it.
enum class Judges : std::uint8_t {
  request,    ///< `judge_after_s`
  behaviour,  ///< `shortest_run_s`
  ending,     ///< Any job.
};

struct Rule {
  std::string_view id;
  Judges judges;
  /// Ids, with commas, of the findings that this one may be the cause of.
  std::string_view symptoms;
  /// For `jobcard explain` and the manual: a line, and plain paragraphs with a newline between them.
  std::string_view title;
  std::string_view explanation;
  /// Pure, and silent without data.
  std::optional<Finding> (*judge)(const JobSummary& job, const Thresholds& limits);
};

/// In the manual's order.
std::span<const Rule* const> all_rules();
Result<const Rule*> find_rule(std::string_view id);

}  // namespace jobcard
