#include "analysis/amounts.hpp"
#include "model/printable.hpp"
#include "views/card.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_rows = 100;
constexpr std::size_t path_columns = 32;

/// A region has at least the share of any inside it, so cutting at one share leaves a tree.
Figure share_below_those_shown(const std::vector<RegionSummary>& regions) {
  std::vector<Figure> shares;
  shares.reserve(regions.size());
  for (const RegionSummary& region : regions) shares.push_back(region.percent);
  std::nth_element(shares.begin(), shares.begin() + most_rows - 1, shares.end(), std::greater<>());
  return shares[most_rows - 1];
}

}  // namespace

std::string regions_text(const JobSummary& summary, TextStyle style) {
  const std::vector<RegionSummary>& regions = summary.regions;
  if (regions.empty())
    return "\n" + wrapped("", summary.job.mark.empty() ? "No region was recorded. Regions come from a "
                                                         "program that is linked with jobcard's libcaliper, "
                                                         "and run without --no-probe."
                                                       : "A mark has no regions.");
  const Figure least_percent = regions.size() > most_rows ? share_below_those_shown(regions) : std::nullopt;
  TextTable table({"<REGION", "CALLS", "MIN", "MEAN", "MAX", "SHARE", "<SELF"});
  std::size_t shown = 0;
  for (const RegionSummary& region : regions) {
    if (region.percent < least_percent || shown == 2 * most_rows) continue;
    const std::size_t indent = std::min(region.depth, path_columns / 2);
    table.add_row({std::string(indent, ' ') + printable(region.name, path_columns - indent),
                   format_count(as_figure(region.calls)), format_brief(region.least_s),
                   format_brief(region.mean_s), format_brief(region.most_s), format_percent(region.percent),
                   format_percent(region.own_percent)});
    ++shown;
  }
  const std::size_t others = regions.size() - shown;
  return section("Regions", " (inclusive time per process, threads added; SELF: without children)", style) +
         table.text() +
         (others > 0 ? "  " + std::to_string(others) + " shorter regions are in --format json.\n" : "");
}

}  // namespace jobcard
