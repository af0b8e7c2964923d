#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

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

}  // namespace jobcard
