#pragma once
// The layout of a process's regions: one tree for each thread, so that every node has a single writer.

#include <array>

#include "segments/segment.hpp"

namespace jobcard {

inline constexpr std::uint32_t most_region_nodes = 1U << 16U;
inline constexpr std::uint32_t most_region_depth = 256;
inline constexpr std::uint32_t most_region_name_bytes = 511;
inline constexpr std::uint32_t most_bytes_of_all_region_names = 4U << 20U;

/// What opened a node. The values from `first_custom` on are the program's own attributes.
enum class RegionKind : std::uint16_t {
  unfinished,  ///< The node is claimed, and not yet filled in.
  thread,      ///< The root of a thread's tree.
  overflow,    ///< Stands for all the siblings that found no room.
  mpi,
  region,
  loop,
  phase,
  communication,
  first_custom
};

/// Time spent in a region and whether it is open, in one word so that no reader sees half an update.
/// It holds twice the ticks; while open, less twice the moment of opening, plus one.
class Stopwatch {
 public:
  struct Reading {
    std::int64_t ticks;
    bool is_running;
  };

  void start(std::int64_t now_ticks) { word_.add(1 - twice(now_ticks)); }
  void stop(std::int64_t now_ticks) { word_.add(twice(now_ticks) - 1); }
  [[nodiscard]] Reading read(std::int64_t now_ticks) const {
    const std::uint64_t word = word_.get();
    const bool is_running = (word & 1U) != 0;
    return {static_cast<std::int64_t>(is_running ? word + twice(now_ticks) - 1 : word) / 2, is_running};
  }

 private:
  static std::uint64_t twice(std::int64_t ticks) { return 2 * static_cast<std::uint64_t>(ticks); }

  Shared<std::uint64_t> word_;
};

/// It fills a cache line, since its neighbours may be other threads'.
struct alignas(64) RegionNode {
  Stopwatch inclusive;
  Shared<std::int64_t> calls;       ///< Counted as they begin.
  Shared<std::int64_t> inner_ends;  ///< Of iterations and other values that are no regions.
  Shared<std::uint32_t> parent;     ///< An earlier node, unless this is a thread's root.
  Shared<std::uint32_t> name_offset;
  Shared<std::uint32_t> name_bytes;            ///< A zero follows them.
  Shared<RegionKind> kind;                     ///< Published last.
  Shared<std::uint8_t> iterations_per_timing;  ///< 0 unless iterations are marked in it.
  Shared<std::uint8_t> untimed_iterations;     ///< Those that ended after the last timing.
  std::uint32_t depth;                         ///< For the writer alone, as is the next.
  std::uint32_t children;
  Shared<std::int64_t> timed_iterations;
  Shared<std::int64_t> timed_ticks;  ///< What `inclusive` read as the last of those ended.
};
static_assert(sizeof(RegionNode) == 64);

struct RegionSegment {
  SegmentHeader header;
  std::atomic<std::uint32_t> used_nodes;
  std::atomic<std::uint32_t> used_name_bytes;
  std::array<RegionNode, most_region_nodes> nodes;
  std::array<char, most_bytes_of_all_region_names> names;
};

}  // namespace jobcard
