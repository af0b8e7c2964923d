#include "annotate/region_window.hpp"

#include "annotate/attributes.hpp"
#include "annotate/node_store.hpp"

namespace jobcard {
namespace {

class Selection {
 public:
  explicit Selection(const Request& request)
      : included_(request.filter(option::include_regions)),
        excluded_(request.filter(option::exclude_regions)),
        branches_(request.filter(option::include_branches)),
        included_mpi_(request.filter(option::mpi_include)),
        excluded_mpi_(request.filter(option::mpi_exclude)),
        least_level_(request.count(option::level)),
        with_mpi_(request.times_mpi()) {}

  [[nodiscard]] bool starts_branch(std::string_view name) const { return admits(branches_, name); }

  [[nodiscard]] bool passes(const RegionReading& node) const {
    if (node.kind == RegionKind::mpi &&
        (!with_mpi_ || !admits(included_mpi_, node.name) || excluded_mpi_.matches(node.name)))
      return false;
    return level_of(node.kind) >= least_level_ && admits(included_, node.name) &&
           !excluded_.matches(node.name);
  }

 private:
  static bool admits(const NameFilter& filter, std::string_view name) {
    return filter.is_empty() || filter.matches(name);
  }

  NameFilter included_;
  NameFilter excluded_;
  NameFilter branches_;
  NameFilter included_mpi_;
  NameFilter excluded_mpi_;
  std::int64_t least_level_;
  bool with_mpi_;
};

}  // namespace

void RegionWindow::add(std::vector<Counts>& counts, const std::vector<RegionReading>& nodes, int sign) {
  counts.resize(nodes.size());
  for (std::size_t position = 0; position < nodes.size(); ++position) {
    const RegionReading& node = nodes[position];
    Counts& sum = counts[position];
    sum.begins += sign * node.calls;
    sum.ends += sign * (node.calls - (node.is_open ? 1 : 0));
    sum.inner_ends += sign * node.inner_ends;
    sum.ticks += sign * node.inclusive_ticks;
  }
}

void RegionWindow::start() {
  const std::int64_t now_ticks = store::now_ticks();
  add(counts_, read_region_nodes(*store::state.segment, now_ticks), -1);
  elapsed_ticks_ -= now_ticks;
  is_open_ = true;
}

void RegionWindow::stop() {
  const std::int64_t now_ticks = store::now_ticks();
  add(counts_, read_region_nodes(*store::state.segment, now_ticks), 1);
  elapsed_ticks_ += now_ticks;
  is_open_ = false;
}

double RegionWindow::elapsed_s() const {
  return static_cast<double>(elapsed_ticks_ + (is_open_ ? store::now_ticks() : 0)) *
         store::seconds_per_tick();
}

std::vector<SeenRegion> RegionWindow::regions(const Request& request) const {
  const std::vector<RegionReading> nodes = read_region_nodes(*store::state.segment, store::now_ticks());
  std::vector<Counts> counts = counts_;
  add(counts, nodes, is_open_ ? 1 : 0);
  const Selection selection(request);
  const double seconds_per_tick = store::seconds_per_tick();
  std::vector<SeenRegion> regions(nodes.size());
  std::vector<bool> is_in_branch(nodes.size());
  for (std::size_t position = 0; position < nodes.size(); ++position) {
    const RegionReading& node = nodes[position];
    if (node.kind == RegionKind::unfinished || node.kind == RegionKind::thread) continue;
    const auto [begins, ends, inner_ends, ticks] = counts[position];
    is_in_branch[position] = is_in_branch[node.parent] || selection.starts_branch(node.name);
    regions[position] = {
        .kind = node.kind,
        .parent = node.parent,
        .name = node.name,
        .is_selected = (begins > 0 || ticks > 0) && is_in_branch[position] && selection.passes(node),
        .begins = begins,
        .ends = ends,
        .inner_ends = inner_ends,
        .inclusive_s = static_cast<double>(std::max<std::int64_t>(ticks, 0)) * seconds_per_tick};
  }
  return regions;
}

}  // namespace jobcard
