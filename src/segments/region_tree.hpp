#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "segments/region_segment.hpp"

namespace jobcard {

/// One path of a process's regions, over all its threads.
struct RegionTotal {
  std::int32_t parent;  ///< The position of an earlier row, or -1.
  std::string name;
  std::int64_t calls;
  std::int64_t inclusive_ticks;
};

/// Siblings come in the order of their first visit, and MPI calls are left out. A region that is open counts
/// as one call, until `now_ticks`. The process may be writing, or may have written anything at all.
std::vector<RegionTotal> read_region_totals(std::span<const std::byte> segment, std::int64_t now_ticks);

/// One node of one thread's tree, as it was at some moment.
struct RegionReading {
  RegionKind kind = RegionKind::unfinished;
  bool is_open = false;
  std::uint32_t parent = 0;  ///< An earlier, finished node, unless this is a root or unfinished itself.
  std::string_view name{};   ///< Inside the segment.
  std::int64_t calls = 0;
  std::int64_t inner_ends = 0;
  std::int64_t inclusive_ticks = 0;
};

/// Every node, at the position that it keeps for good. One that makes no sense reads as unfinished.
std::vector<RegionReading> read_region_nodes(const RegionSegment& segment, std::int64_t now_ticks);

/// A loop whose iterations are marked, and that is inside no other such.
struct OuterLoop {
  std::size_t position;
  std::int64_t inclusive_ticks;
  std::int64_t iterations;       ///< That have ended.
  std::int64_t iteration_ticks;  ///< The time that those took.
};

/// `segment` is as for `read_region_totals`.
std::vector<OuterLoop> read_outer_loops(std::span<const std::byte> segment, std::int64_t now_ticks);

}  // namespace jobcard
