#include "segments/region_tree.hpp"

#include <algorithm>

#include "segments/path_index.hpp"

namespace jobcard {
namespace {

std::int64_t saturated_sum(std::int64_t left, std::int64_t right) {
  return left > INT64_MAX - right ? INT64_MAX : left + right;
}

bool holds_regions(std::span<const std::byte> segment) {
  return segment.size() >= sizeof(RegionSegment) &&
         reinterpret_cast<std::uintptr_t>(segment.data()) % alignof(RegionSegment) == 0;
}

}  // namespace

std::vector<RegionReading> read_region_nodes(const RegionSegment& segment, std::int64_t now_ticks) {
  std::vector<RegionReading> readings(std::min(segment.used_nodes.load(), most_region_nodes));
  std::vector<std::uint32_t> depths(readings.size());
  // A node's name is claimed before the node is, so this covers all that were counted above.
  const std::string_view names(segment.names.data(),
                               std::min(segment.used_name_bytes.load(), most_bytes_of_all_region_names));
  std::size_t unread_name_bytes = names.size();
  for (std::size_t position = 0; position < readings.size(); ++position) {
    const RegionNode& node = segment.nodes[position];
    const RegionKind kind = node.kind.acquire();
    if (kind == RegionKind::unfinished || kind == RegionKind::thread) {
      readings[position].kind = kind;
      continue;
    }
    const std::uint32_t parent = node.parent.get();
    const std::size_t name_offset = node.name_offset.get();
    const std::size_t name_bytes = node.name_bytes.get();
    if (parent >= position || readings[parent].kind == RegionKind::unfinished ||
        depths[parent] >= most_region_depth || name_offset + name_bytes > names.size() ||
        name_bytes > std::min<std::size_t>(most_region_name_bytes, unread_name_bytes))
      continue;
    unread_name_bytes -= name_bytes;
    depths[position] = depths[parent] + 1;
    const Stopwatch::Reading inclusive = node.inclusive.read(now_ticks);
    readings[position] = {.kind = kind,
                          .is_open = inclusive.is_running,
                          .parent = parent,
                          .name = names.substr(name_offset, name_bytes),
                          .calls = std::max<std::int64_t>(node.calls.get(), 0),
                          .inner_ends = std::max<std::int64_t>(node.inner_ends.get(), 0),
                          .inclusive_ticks = std::max<std::int64_t>(inclusive.ticks, 0)};
  }
  return readings;
}

std::vector<RegionTotal> read_region_totals(std::span<const std::byte> segment, std::int64_t now_ticks) {
  if (!holds_regions(segment)) return {};
  std::vector<RegionTotal> totals;
  std::vector<std::int32_t> row_of_node;
  PathIndex paths;
  for (const RegionReading& node :
       read_region_nodes(*reinterpret_cast<const RegionSegment*>(segment.data()), now_ticks)) {
    const bool has_parent = node.kind != RegionKind::unfinished && node.kind != RegionKind::thread;
    const std::int32_t parent = has_parent ? row_of_node[node.parent] : -1;
    if (!has_parent || node.kind == RegionKind::mpi) {
      row_of_node.push_back(parent);
      continue;
    }
    const std::size_t row = paths.position_of(parent, node.name);
    if (row == totals.size()) totals.push_back({parent, std::string(node.name), 0, 0});
    totals[row].calls = saturated_sum(totals[row].calls, node.calls);
    totals[row].inclusive_ticks = saturated_sum(totals[row].inclusive_ticks, node.inclusive_ticks);
    row_of_node.push_back(static_cast<std::int32_t>(row));
  }
  return totals;
}

std::vector<OuterLoop> read_outer_loops(std::span<const std::byte> segment, std::int64_t now_ticks) {
  if (!holds_regions(segment)) return {};
  const auto& regions = *reinterpret_cast<const RegionSegment*>(segment.data());
  const std::vector<RegionReading> readings = read_region_nodes(regions, now_ticks);
  std::vector<bool> is_in_loop(readings.size());
  std::vector<OuterLoop> loops;
  for (std::size_t position = 0; position < readings.size(); ++position) {
    const RegionReading& reading = readings[position];
    if (reading.kind == RegionKind::unfinished || reading.kind == RegionKind::thread) continue;
    const RegionNode& node = regions.nodes[position];
    const bool is_loop = node.iterations_per_timing.get() != 0;
    is_in_loop[position] = is_loop || is_in_loop[reading.parent];
    if (!is_loop || is_in_loop[reading.parent]) continue;
    const std::int64_t timed = std::max<std::int64_t>(node.timed_iterations.acquire(), 0);
    const std::int64_t untimed = reading.is_open ? 0 : node.untimed_iterations.get();
    loops.push_back(
        {position, reading.inclusive_ticks, saturated_sum(timed, untimed),
         untimed > 0 ? reading.inclusive_ticks : std::max<std::int64_t>(node.timed_ticks.get(), 0)});
  }
  return loops;
}

}  // namespace jobcard
