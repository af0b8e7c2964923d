// runtime-report: the tree of regions.

#include <algorithm>
#include <tuple>

#include "annotate/region_window.hpp"
#include "annotate/report.hpp"
#include "annotate/text_table.hpp"

namespace jobcard {
namespace {

enum Figure : std::uint8_t { exclusive_s, inclusive_s, calls, first_visit };

/// The selected regions, and those that lead to one. The time of the others stays with their parents.
std::vector<bool> find_shown(const std::vector<SeenRegion>& regions) {
  std::vector<bool> is_shown(regions.size());
  for (std::size_t position = regions.size(); position-- > 0;) {
    const SeenRegion& region = regions[position];
    if (region.kind == RegionKind::unfinished)
      is_shown[position] = false;
    else if (region.is_selected || is_shown[position])
      is_shown[position] = is_shown[region.parent] = true;
  }
  return is_shown;
}

/// For each row, the most exclusive time that it or any row below it has.
std::vector<double> heaviest_within(const Tally& tally) {
  std::vector<double> heaviest_s(tally.rows().size());
  for (std::size_t position = heaviest_s.size(); position-- > 0;) {
    const Tally::Row& row = tally.rows()[position];
    heaviest_s[position] = std::max(heaviest_s[position], row.figures[exclusive_s].sum);
    if (row.parent < 0) continue;
    double& parents_s = heaviest_s[static_cast<std::size_t>(row.parent)];
    parents_s = std::max(parents_s, heaviest_s[position]);
  }
  return heaviest_s;
}

class RuntimeReport : public Report {
 public:
  using Report::Report;

  void start() override { window_.start(); }
  void stop() override { window_.stop(); }

  [[nodiscard]] Measured measure() const override {
    const std::vector<SeenRegion> regions = window_.regions(request());
    const std::vector<bool> is_shown = find_shown(regions);
    Measured measured{};
    Tally& tally = measured.tally;
    std::vector<std::int32_t> rows(regions.size(), -1);
    for (std::size_t position = 0; position < regions.size(); ++position) {
      const SeenRegion& region = regions[position];
      if (!is_shown[position]) continue;
      const std::int32_t parent = rows[region.parent];
      // Another report may be timing MPI, and the program's callbacks may mark regions inside a call.
      const bool is_foreign = region.kind == RegionKind::mpi && !request().times_mpi();
      rows[position] = is_foreign ? parent : tally.position_of(parent, region.name);
      if (is_foreign) continue;
      if (parent >= 0) tally[parent].figures[exclusive_s].add(-region.inclusive_s);
      auto& figures = tally[rows[position]].figures;
      figures[exclusive_s].add(region.inclusive_s);
      figures[inclusive_s].add(region.inclusive_s);
      figures[first_visit] = Spread::of(rows[position]);
      const std::int64_t ends = (region.is_selected ? region.ends : 0) + region.inner_ends;
      if (ends > 0) figures[calls].add(static_cast<double>(ends));
      if (region.kind != RegionKind::mpi) measured.events += region.begins + region.inner_ends;
    }
    // Other threads go on while we read, so a child may seem to have outlasted its parent.
    for (std::int32_t row = 0; row < std::ssize(tally.rows()); ++row) {
      Spread& exclusive = tally[row].figures[exclusive_s];
      exclusive = Spread::of(std::max(exclusive.sum, 0.0));
    }
    return measured;
  }

  [[nodiscard]] std::string text(const Tally& tally, bool across_ranks) const override {
    double total_s = 0;
    for (const Tally::Row& row : tally.rows()) total_s += row.figures[exclusive_s].sum;
    const double percent_per_s = total_s > 0 ? 100 / total_s : 0;
    TextTable table(headings(across_ranks), most_name_columns());
    for (const auto& [row, depth] : in_order(tally)) {
      table.add_named_row(row->name, depth);
      add_times(table, *row, percent_per_s, across_ranks);
      if (request().is_on(option::region_count)) add_calls(table, row->figures[calls], across_ranks);
    }
    return table.text();
  }

 private:
  struct Line {
    const Tally::Row* row;
    std::size_t depth;
  };

  [[nodiscard]] std::vector<std::string> headings(bool across_ranks) const {
    using Words = std::vector<std::string>;
    Words words = across_ranks ? Words{"Path", "Min time/rank", "Max time/rank", "Avg time/rank", "Time %"}
                               : Words{"Path", "Time (E)", "Time (I)", "Time % (E)", "Time % (I)"};
    const Words counts =
        across_ranks ? Words{"Calls/rank (min)", "Calls/rank (avg)", "Calls/rank (max)", "Calls (total)"}
                     : Words{"Calls"};
    if (request().is_on(option::region_count)) words.insert(words.end(), counts.begin(), counts.end());
    return words;
  }

  [[nodiscard]] std::vector<Line> in_order(const Tally& tally) const {
    const std::vector<double> heaviest_s =
        request().is_on(option::by_time) ? heaviest_within(tally) : std::vector<double>(tally.rows().size());
    const auto key = [&](std::size_t position) {
      const Spread& visit = tally.rows()[position].figures[first_visit];
      return std::tuple(-heaviest_s[position], visit.min, visit.max, position);
    };
    auto children = tally.children();
    std::vector<Line> lines;
    std::vector<std::pair<std::size_t, std::size_t>> waiting{{tally.rows().size(), 0}};
    while (!waiting.empty()) {
      const auto [position, level] = waiting.back();
      waiting.pop_back();
      if (level > 0) lines.push_back({&tally.rows()[position], level - 1});
      std::vector<std::size_t>& below = children[position];
      std::ranges::sort(below, [&](auto left, auto right) { return key(right) < key(left); });
      for (const std::size_t child : below) waiting.emplace_back(child, level + 1);
    }
    return lines;
  }

  void add_times(TextTable& table, const Tally::Row& row, double percent_per_s, bool across_ranks) const {
    const Spread& exclusive = row.figures[exclusive_s];
    const Spread& inclusive = row.figures[inclusive_s];
    const Spread& chosen = request().is_on(option::inclusive) ? inclusive : exclusive;
    for (const double value :
         across_ranks ? std::array{chosen.min, chosen.max, chosen.mean(), chosen.sum * percent_per_s}
                      : std::array{exclusive.sum, inclusive.sum, exclusive.sum * percent_per_s,
                                   inclusive.sum * percent_per_s})
      table.add_decimal(value);
  }

  static void add_calls(TextTable& table, const Spread& counted, bool across_ranks) {
    if (counted.count == 0) return;
    if (across_ranks) {
      for (const double value : {counted.min, counted.mean(), counted.max}) table.add_whole(value);
    }
    table.add_whole(counted.sum);
  }

  RegionWindow window_;
};

}  // namespace

std::unique_ptr<Report> make_runtime_report(const Request& request) {
  return std::make_unique<RuntimeReport>(request);
}

}  // namespace jobcard
