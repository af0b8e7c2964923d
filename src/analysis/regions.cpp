#include "analysis/profile.hpp"
#include "model/region_table.hpp"

namespace jobcard {

std::vector<RegionSummary> summarise_regions(const std::vector<Snapshot>& nodes) {
  RegionTable table;
  for (const Snapshot& node : nodes) table.add(node.regions);
  const std::vector<RegionRecord> rows = table.rows();
  Figure all_s;
  for (const RegionRecord& row : rows) {
    if (row.depth == 0) add_known(all_s, as_seconds(row.total_us));
  }
  std::vector<RegionSummary> regions;
  std::vector<std::size_t> ancestors;
  for (const RegionRecord& row : rows) {
    const Figure percent = percent_of(as_seconds(row.total_us), all_s);
    ancestors.resize(static_cast<std::size_t>(row.depth.value_or(0)));
    if (Figure* const parents = ancestors.empty() ? nullptr : &regions[ancestors.back()].own_percent;
        parents != nullptr && *parents)
      *parents = std::max(**parents - percent.value_or(0), 0.0);
    regions.push_back({ancestors.size(), row.name, row.processes, row.calls, as_seconds(row.least_us),
                       ratio(as_seconds(row.total_us), as_figure(row.processes)), as_seconds(row.most_us),
                       percent, percent});
    ancestors.push_back(regions.size() - 1);
  }
  return regions;
}

}  // namespace jobcard
