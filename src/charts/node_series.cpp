#include "charts/node_series.hpp"

#include <algorithm>

#include "analysis/recorded.hpp"
#include "model/counters.hpp"
#include "model/cpu_set.hpp"

namespace jobcard {
namespace {

double cpus_of(const Snapshot& node) {
  return as_figure(node.run.requested_cpus).value_or(CpuSet::parse(node.run.cpus_available).count());
}

std::size_t position_of(std::string_view id) {
  const auto measures = all_measures();
  return static_cast<std::size_t>(
      std::ranges::find_if(measures, [&](const Measure& measure) { return measure.id == id; }) -
      measures.begin());
}

class FileReader {
 public:
  FileReader(const Snapshot& node, const SeriesFile& file, const TakeMeasure& take)
      : file_(file),
        take_(take),
        cpus_(cpus_of(node)),
        interval_us_(std::max<std::int64_t>(node.run.interval_us.value_or(second_us), 1)) {}

  void add(const Series& block) {
    add_rows(block.job, &Measure::of_job, jobs_);
    add_rows(block.node, &Measure::of_node, nodes_);
    add_rows(block.gpus, &Measure::of_gpu, gpus_);
    add_rows(block.meters, &Measure::of_meters, meters_);
  }

 private:
  template <class Record>
  struct Entity {
    Record before;
    std::int64_t length_us = 0;
  };
  template <class Record>
  using Entities = std::map<std::int64_t, Entity<Record>>;

  template <class Record, class Reader>
  void add_rows(const Rows<Record>& rows, Reader Measure::* reader, Entities<Record>& entities) {
    std::size_t spread_at = 0;
    for (const Record& row : rows.values) {
      Spread<const Record*> spread{&row, &row, &row};
      if (spread_at < std::min(rows.minima.size(), rows.maxima.size()) &&
          rows.minima[spread_at].time_us == row.time_us &&
          entity_of(rows.minima[spread_at]) == entity_of(row)) {
        spread = {&rows.minima[spread_at], &row, &rows.maxima[spread_at]};
        ++spread_at;
      }
      add_row(spread, reader, entities[entity_of(row)]);
    }
  }

  template <class Record, class Reader>
  void add_row(Spread<const Record*> row, Reader Measure::* reader, Entity<Record>& entity) {
    const std::int64_t to_us = row.mean->time_us.value_or(0);
    std::int64_t length_us = to_us - entity.before.time_us.value_or(file_.begin_us);
    if (length_us <= 0) return;
    // Rows at most double. After a longer silence, only the end is known, and no rate.
    const bool after_gap =
        entity.length_us > 0 && length_us > 5 * std::max(entity.length_us, interval_us_) + second_us;
    if (after_gap) length_us = std::max(entity.length_us, interval_us_);
    // A whole job's first counts are from before its collector began.
    const bool lacks_rates =
        after_gap || (!entity.before.time_us && file_.begin_us > 0 && std::is_same_v<Record, JobRecord>);
    const Record counted =
        lacks_rates ? without_counters(*row.mean) : counted_since(entity.before, *row.mean);
    const double from_s = to_seconds(to_us - length_us + file_.shift_us);
    const double to_s = to_seconds(std::min(to_us + file_.shift_us, file_.end_us));
    if (to_s > std::max(from_s, 0.0))
      add_measures(row, counted, entity.before, reader, from_s, to_s, {to_seconds(length_us), cpus_});
    entity = {*row.mean, after_gap ? to_us - *entity.before.time_us : length_us};
  }

  template <class Record, class Reader>
  void add_measures(Spread<const Record*> row, const Record& counted, const Record& before,
                    Reader Measure::* reader, double from_s, double to_s, RowContext context) {
    std::int64_t gpu = -1;
    Record least = row.minimum != row.mean ? with_levels(counted, *row.minimum) : counted;
    Record most = row.maximum != row.mean ? with_levels(counted, *row.maximum) : counted;
    if constexpr (std::is_same_v<Record, GpuRecord>) gpu = counted.index.value_or(0);
    if constexpr (std::is_same_v<Record, JobRecord>) {
      // A new peak may have been a spike between samples.
      if (counted.memory_peak_bytes > before.memory_peak_bytes && from_s >= 0 &&
          (before.time_us || file_.begin_us == 0))
        most.memory_bytes = std::max(most.memory_bytes, counted.memory_peak_bytes);
    }
    const auto add_all = [&](const auto& low, const auto& mean, const auto& high) {
      for (std::size_t at = 0; at < all_measures().size(); ++at) {
        const Reader read = all_measures()[at].*reader;
        const Figure value = read != nullptr ? read(mean, context) : std::nullopt;
        if (value)
          take_(at, gpu,
                {from_s, to_s, *value, read(low, context).value_or(*value),
                 read(high, context).value_or(*value)});
      }
    };
    if constexpr (std::is_same_v<Record, MeterRecord>) {
      const MeterRow meters{counted, summarise_meters({&counted, 1})};
      add_all(meters, meters, meters);
    } else {
      add_all(least, counted, most);
    }
  }

  template <class Record>
  static Record with_levels(Record record, const Record& levels) {
    for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
      if (metric.over_time == Reduce::level) record.*metric.number = levels.*metric.number;
    }
    return record;
  }

  template <class Record>
  static Record without_counters(Record record) {
    for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
      if (metric.over_time == Reduce::increase) (record.*metric.number).reset();
    }
    return record;
  }

  const SeriesFile& file_;
  const TakeMeasure& take_;
  double cpus_;
  std::int64_t interval_us_;
  Entities<JobRecord> jobs_;
  Entities<NodeRecord> nodes_;
  Entities<GpuRecord> gpus_;
  Entities<MeterRecord> meters_;
};

/// Commands that run side by side add up, but they see the same node.
void merge(NodeCells& all, NodeCells more) {
  all.merge(more);
  for (const auto& [key, row] : more) {
    const Measure& measure = all_measures()[key.first];
    std::vector<Cell>& into = all[key];
    into.resize(std::max(into.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at) {
      const Cell& cell = row[at];
      if (!cell.known()) continue;
      Cell& sum = into[at];
      if (sum.known() && measure.of_job != nullptr && measure.id != "mpi") {
        sum = {sum.sum + cell.mean() * sum.weight, sum.weight, sum.least + cell.least, sum.most + cell.most};
      } else {
        sum.add(cell.mean(), cell.least, cell.most, cell.weight);
      }
    }
  }
}

void take_overview(NodeCells& cells, const Snapshot& node, const TimeGrid& grid) {
  const auto first_of_gpus = cells.lower_bound({position_of("gpu"), 0});
  const bool has_gpus = first_of_gpus != cells.end() && first_of_gpus->first.first == position_of("gpu");
  NodeCells overview;
  double from_s = 0;
  for (const JobSummary::Stretch& stretch : summarise_timeline(node.timeline)) {
    for (const auto& [id, value] : {std::pair{"cpu", percent_of(stretch.busy_cpus, cpus_of(node))},
                                    {"memory", as_figure(stretch.memory_peak_bytes)},
                                    {"mpi", stretch.mpi_percent},
                                    {"gpu", has_gpus ? std::nullopt : stretch.gpu_percent}}) {
      if (value) grid.add(overview[{position_of(id), -1}], {from_s, stretch.end_s, *value, *value, *value});
    }
    from_s = stretch.end_s;
  }
  overview.merge(cells);
  cells = std::move(overview);
}

}  // namespace

Failure read_measures(const Snapshot& node, const SeriesFile& file, const TakeMeasure& take) {
  constexpr std::array scopes{Scope::job, Scope::node, Scope::gpu, Scope::meter};
  FileReader reader(node, file, take);
  return read_series(file.path, [&](const Series& block) { reader.add(block); }, scopes);
}

NodeCells read_node_cells(const Snapshot& node, std::span<const SeriesFile> files, const TimeGrid& grid) {
  const std::size_t memory = position_of("memory");
  constexpr std::size_t few_rows = 8;
  NodeCells cells;
  std::size_t rows = 0;
  for (const SeriesFile& file : files) {
    NodeCells of_file;
    // A file that has become unreadable since its summary was read leaves a gap.
    static_cast<void>(
        read_measures(node, file, [&](std::size_t measure, std::int64_t gpu, const Stretch& stretch) {
          rows += measure == memory ? 1 : 0;
          grid.add(of_file[{measure, gpu}], stretch);
        }));
    merge(cells, std::move(of_file));
  }
  const std::vector<Cell>& cpu = cells[{position_of("cpu"), -1}];
  const auto known = static_cast<std::size_t>(
      std::count_if(cpu.begin(), cpu.end(), [](const Cell& cell) { return cell.known(); }));
  // On thousands of nodes the size limit leaves rows for only some of the time.
  const bool is_sparse = node.run.nodes > Reading(500) && known < grid.cells * 9 / 10;
  if (is_sparse || rows < std::min(few_rows, node.timeline.size())) take_overview(cells, node, grid);
  return cells;
}

}  // namespace jobcard
