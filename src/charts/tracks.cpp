
#include "analysis/amounts.hpp"
#include "charts/node_series.hpp"
#include "charts/parts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "views/progress.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_heat_rows = 128;

std::size_t divided_up(std::size_t count, std::size_t by) { return (count + by - 1) / by; }

/// Cells are the sampling interval, halved or doubled, so that a row never falls between two of them.
TimeGrid grid_for(const JobSummary& summary, double length_s) {
  const double most_cells = summary.nodes.size() > 1000 ? 450 : 1800;
  double cell_s = std::max(as_seconds(summary.measured.run.interval_us).value_or(1), 0.001);
  while (length_s / cell_s > most_cells) cell_s *= 2;
  while (length_s / cell_s < 50) cell_s /= 2;
  return {cell_s, static_cast<std::size_t>(std::ceil(length_s / cell_s))};
}

double round_top(double most) {
  if (most <= 0) return 1;
  const double decade = std::pow(10, std::floor(std::log10(most)));
  for (const double step : {1.0, 1.2, 1.6, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0}) {
    if (step * decade >= most) return step * decade;
  }
  return 10 * decade;
}

/// The unit that suits `most`, and how many of the measure's own make one.
std::pair<std::string, double> unit_for(const Measure& measure, double most) {
  if (measure.quantity == Quantity::percent) return {"%", 1};
  if (measure.quantity == Quantity::plain) return {std::string(measure.unit), 1};
  constexpr std::array names{"KiB", "MiB", "GiB", "TiB"};
  const double power = std::clamp(std::floor(std::log2(std::max(most, 1.0)) / 10), 1.0, double{names.size()});
  return {std::string(names.at(static_cast<std::size_t>(power) - 1)) +
              (measure.quantity == Quantity::bytes ? "" : "/s"),
          std::pow(1024, power)};
}

/// One measure of all nodes, which come one after another.
class TrackSum {
 public:
  TrackSum(const Measure& measure, const JobSummary& summary, const TimeGrid& grid)
      : measure_(measure),
        summary_(summary),
        grid_(grid),
        by_gpu_(measure.of_gpu != nullptr && summary.hardware.gpus.size() <= most_heat_rows),
        nodes_per_row_(by_gpu_ ? 1 : divided_up(summary.nodes.size(), most_heat_rows)) {
    constexpr std::size_t most_heat_cells = 40'000;
    const std::size_t rows =
        by_gpu_ ? summary.hardware.gpus.size() : std::min(summary.nodes.size(), most_heat_rows);
    cells_per_column_ = divided_up(grid.cells, most_heat_cells / std::max<std::size_t>(rows, 1));
  }

  void add(std::size_t node, std::int64_t gpu, const std::vector<Cell>& cells) {
    if (cells.empty()) return;
    total_.resize(grid_.cells);
    std::vector<Cell>& row = heat_[{node / nodes_per_row_, by_gpu_ ? gpu : -1}];
    row.resize(divided_up(grid_.cells, cells_per_column_));
    for (std::size_t column = 0; column < row.size(); ++column) {
      Figure highest;
      for (std::size_t at = column * cells_per_column_;
           at < std::min((column + 1) * cells_per_column_, cells.size()); ++at) {
        if (!cells[at].known()) continue;
        total_[at].add(cells[at].mean(), cells[at].least, cells[at].most, 1);
        highest = std::max(highest, Figure(is_memory() ? cells[at].most : cells[at].mean()));
      }
      if (highest) row[column].add(*highest, *highest, *highest, 1);
    }
  }

  [[nodiscard]] bool empty() const { return total_.empty(); }

  [[nodiscard]] Track finish() const {
    double most = 0;
    for (const Cell& cell : total_) most = std::max(most, cell.most);
    // A far larger request would flatten the line.
    Figure limit = is_memory() ? as_figure(summary_.requested.memory_bytes) : std::nullopt;
    if (limit > Figure(10 * most)) limit.reset();
    most = std::max(most, limit.value_or(0));
    const auto [unit, divisor] = unit_for(measure_, most);
    Track track;
    track.id = measure_.id;
    track.title = measure_.title;
    // The meters may see only a part of the node.
    if (measure_.id == "power" && !summary_.energy.scope.empty())
      track.title += " (" + printable(summary_.energy.scope) + ")";
    track.unit = unit;
    track.is_main = measure_.is_main && (most > 0 || measure_.quantity != Quantity::bytes_per_s);
    track.limit = ratio(limit, divisor);
    // Samples of a full CPU scatter a little above 100%.
    const bool is_share = measure_.quantity == Quantity::percent && most <= 102;
    track.top = is_share ? 100 : round_top(most / divisor);
    const auto shown = [&, by = divisor](double value) {
      return static_cast<float>(std::min(value / by, track.top));
    };
    for (const Cell& cell : total_) {
      track.line.push_back(cell.known() ? shown(is_memory() ? cell.most : cell.mean()) : no_value);
      track.least.push_back(cell.known() ? shown(cell.least) : no_value);
      track.most.push_back(cell.known() ? shown(cell.most) : no_value);
    }
    track.line_label = line_label();
    track.heat = heat_map();
    for (float& value : track.heat.cells) value = std::isnan(value) ? no_value : shown(value);
    return track;
  }

 private:
  [[nodiscard]] bool is_memory() const { return measure_.id == "memory"; }

  [[nodiscard]] std::string line_label() const {
    if (measure_.of_gpu != nullptr) return summary_.hardware.gpus.size() > 1 ? "mean of the GPUs" : "mean";
    if (is_memory()) return summary_.nodes.size() > 1 ? "fullest node" : "highest";
    return summary_.nodes.size() > 1 ? "mean of the nodes" : "mean";
  }

  [[nodiscard]] std::string row_label(std::size_t row, std::int64_t gpu) const {
    const auto name = [&](std::size_t node) { return printable(summary_.nodes[node].run.node, 24); };
    const std::size_t first = row * nodes_per_row_;
    const std::size_t last = std::min(first + nodes_per_row_, summary_.nodes.size()) - 1;
    if (gpu >= 0) return formatted("{}GPU {}", summary_.nodes.size() > 1 ? name(first) + " " : "", gpu);
    return last > first ? name(first) + " to " + name(last) : name(first);
  }

  [[nodiscard]] HeatMap heat_map() const {
    HeatMap map;
    map.columns = heat_.begin()->second.size();
    map.column_s = grid_.cell_s * static_cast<double>(cells_per_column_);
    std::vector<Cell> columns(map.columns);
    for (const auto& [key, row] : heat_) {
      for (std::size_t at = 0; at < map.columns; ++at) {
        if (row[at].known()) columns[at].add(row[at].mean(), 0, 0, row[at].weight);
      }
    }
    for (const auto& [key, row] : heat_) {
      map.rows.push_back(row_label(key.first, key.second));
      for (std::size_t at = 0; at < map.columns; ++at) {
        const Cell& cell = row[at];
        const bool dips = cell.known() && cell.least + cell.most < 2 * columns[at].mean();
        map.cells.push_back(cell.known() ? static_cast<float>(dips ? cell.least : cell.most) : no_value);
      }
    }
    if (cells_per_column_ > 1) map.caption = "The highest of each " + format_duration(map.column_s) + ". ";
    if (nodes_per_row_ > 1 || (measure_.of_gpu != nullptr && !by_gpu_))
      map.caption += formatted("A row shows its {} that is furthest from the mean. ",
                               measure_.of_gpu != nullptr ? "GPU" : "node");
    if (!map.caption.empty()) map.caption.pop_back();
    return map;
  }

  const Measure& measure_;
  const JobSummary& summary_;
  TimeGrid grid_;
  bool by_gpu_;
  std::size_t nodes_per_row_;
  std::size_t cells_per_column_;
  std::vector<Cell> total_;
  std::map<std::pair<std::size_t, std::int64_t>, std::vector<Cell>> heat_;
};

std::string why_none(const JobSummary& summary) {
  if (summary.family)
    return "An array or a heterogeneous job has no timelines of its own. Name one of its jobs.";
  if (summary.nodes.empty())
    return "The job was not recorded, and Slurm's accounting has only totals. For timelines, submit it with "
           "'jobcard submit'.";
  return "The job ended before a second sample was taken.";
}

}  // namespace

void add_tracks(Story& story, const JobSummary& summary) {
  story.length_s = summary.job.elapsed_s.value_or(0);
  for (const SeriesFile& file : summary.files) {
    if (file.end_us != INT64_MAX) story.length_s = std::max(story.length_s, to_seconds(file.end_us));
  }
  if (story.length_s > 0 && !summary.nodes.empty()) {
    const TimeGrid grid = grid_for(summary, story.length_s);
    story.cell_s = grid.cell_s;
    std::vector<TrackSum> sums;
    for (const Measure& measure : all_measures()) sums.emplace_back(measure, summary, grid);
    Progress progress("Reading nodes", summary.nodes.size());
    for (std::size_t node = 0; node < summary.nodes.size(); ++node, progress.step()) {
      for (const auto& [key, cells] : read_node_cells(summary.nodes[node], files_of(summary, node), grid))
        sums[key.first].add(node, key.second, cells);
    }
    for (const TrackSum& sum : sums) {
      if (!sum.empty()) story.tracks.push_back(sum.finish());
    }
  }
  if (story.tracks.empty()) story.no_tracks_because = why_none(summary);
}

}  // namespace jobcard
