#pragma once

#include "annotate/config.hpp"
#include "segments/region_tree.hpp"

namespace jobcard {

/// One node of one thread's tree, as a report sees it.
struct SeenRegion {
  RegionKind kind = RegionKind::unfinished;
  std::uint32_t parent = 0;
  std::string_view name;
  bool is_selected = false;  ///< It was open in the window, and passes the filters.
  std::int64_t begins = 0;
  std::int64_t ends = 0;
  std::int64_t inner_ends = 0;
  double inclusive_s = 0;
};

/// What the one tree of the process gains between a report's starts and stops.
class RegionWindow {
 public:
  void start();
  void stop();

  /// Every node, at its position in the segment.
  [[nodiscard]] std::vector<SeenRegion> regions(const Request& request) const;
  [[nodiscard]] double elapsed_s() const;

 private:
  struct Counts {
    std::int64_t begins = 0;
    std::int64_t ends = 0;
    std::int64_t inner_ends = 0;
    std::int64_t ticks = 0;
  };

  static void add(std::vector<Counts>& counts, const std::vector<RegionReading>& nodes, int sign);

  /// The readings at all stops, less those at all starts.
  std::vector<Counts> counts_;
  std::int64_t elapsed_ticks_ = 0;
  bool is_open_ = false;
};

}  // namespace jobcard
