#include "model/region_table.hpp"

#include <algorithm>

namespace jobcard {

std::optional<RegionTable::Path> RegionTable::add(Path parent, const RegionRecord& region) {
  if (const auto known = paths_.find({parent, region.name}); known != paths_.end()) {
    RegionRecord& sum = nodes_[known->second].region;
    for (const auto counter : {&RegionRecord::processes, &RegionRecord::calls, &RegionRecord::total_us})
      add_known(sum.*counter, region.*counter);
    sum.least_us = std::min(sum.least_us, region.least_us);
    sum.most_us = std::max(sum.most_us, region.most_us);
    return known->second;
  }
  overflowed_ = overflowed_ || paths_.size() >= most_paths_;
  if (overflowed_) return std::nullopt;
  const Path path = nodes_.size();
  nodes_.push_back({region, {}});
  nodes_.back().region.depth = nodes_[parent].region.depth.value_or(-1) + 1;
  nodes_[parent].children.push_back(path);
  paths_.emplace(std::pair(parent, region.name), path);
  return path;
}

void RegionTable::add(std::span<const RegionRecord> regions) {
  std::vector<Path> ancestors{top};
  for (const RegionRecord& region : regions) {
    const auto depth = static_cast<std::size_t>(region.depth.value_or(0));
    if (depth >= ancestors.size()) continue;  // Its parent found no room.
    ancestors.resize(depth + 1);
    if (const auto path = add(ancestors.back(), region)) ancestors.push_back(*path);
  }
}

std::vector<RegionRecord> RegionTable::rows() const {
  std::vector<RegionRecord> rows;
  rows.reserve(paths_.size());
  for (std::vector<Path> waiting{top}; !waiting.empty();) {
    const Node& node = nodes_[waiting.back()];
    if (waiting.back() != top) rows.push_back(node.region);
    waiting.pop_back();
    waiting.insert(waiting.end(), node.children.rbegin(), node.children.rend());
  }
  return rows;
}

}  // namespace jobcard
