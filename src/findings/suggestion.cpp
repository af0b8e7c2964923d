#include "findings/suggestion.hpp"

namespace jobcard {

Suggestion suggest(const JobSummary& /*job*/, std::span<const std::string_view> /*found_ids*/,
                   std::span<const Finding> /*shown*/, const Thresholds& /*limits*/) {
  return {};
}

}  // namespace jobcard
