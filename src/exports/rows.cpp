#include "exports/rows.hpp"

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "exports/output.hpp"
#include "views/record_data.hpp"

namespace jobcard {
namespace {

constexpr std::tuple tables{&Series::job,     &Series::node,  &Series::cpus, &Series::processes,
                            &Series::threads, &Series::ranks, &Series::gpus, &Series::meters};

/// The members of a record that `Entity` has.
template <class Record>
void for_each_identifier(const auto& visit) {
  if constexpr (requires { &Record::serial; }) visit(&Entity::serial, &Record::serial);
  if constexpr (requires { &Record::cpu; }) visit(&Entity::cpu, &Record::cpu);
  if constexpr (requires { &Record::index; }) visit(&Entity::gpu, &Record::index);
  if constexpr (requires { &Record::rank; }) visit(&Entity::rank, &Record::rank);
  if constexpr (requires { &Record::pid; }) visit(&Entity::pid, &Record::pid);
  if constexpr (requires { &Record::tid; }) visit(&Entity::tid, &Record::tid);
}

template <class Record>
bool is_column(const Metric<Record>& metric) {
  bool identifies = metric.over_time == Reduce::key || metric.name == "name";
  for_each_identifier<Record>([&](auto, auto member) { identifies = identifies || metric.number == member; });
  return !identifies;
}

template <class Record>
void add_columns(std::vector<Column>& columns, Rows<Record> Series::* /*table*/) {
  for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
    if (is_column(metric))
      columns.push_back({columns.size(), Catalogue<Record>::name, metric.name, key_of(metric), metric.unit,
                         metric.over_time, metric.summary});
  }
}

/// Makes rows of one table of one file.
template <class Record>
class TableReader {
 public:
  using Take = std::function<void(Row&)>;

  TableReader(Rows<Record> Series::* table, std::string_view step, Take take)
      : table_(table), step_(step), take_(std::move(take)) {
    row_.scope = Catalogue<Record>::scope;
    row_.scope_name = Catalogue<Record>::name;
    auto column = std::find_if(series_columns().begin(), series_columns().end(),
                               [&](const Column& each) { return each.scope == row_.scope_name; });
    for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
      if (is_column(metric)) columns_.emplace_back(&metric, &*column++);
    }
  }

  /// What has ended comes once more with its last time and its final counts, at the latest in the next
  /// block that has the table. So each entity's last row waits for that.
  void add(const Series& block) {
    const Rows<Record>& rows = block.*table_;
    if (rows.values.empty()) return;
    Waiting earlier = std::exchange(waiting_, {});
    std::size_t spread_at = 0;
    for (const Record& record : rows.values) {
      const std::int64_t entity = entity_of(record);
      const bool has_spread = spread_at < std::min(rows.minima.size(), rows.maxima.size()) &&
                              rows.minima[spread_at].time_us == record.time_us &&
                              entity_of(rows.minima[spread_at]) == entity;
      waiting_.insert(earlier.extract(entity));
      follow(waiting_[entity], has_spread ? rows.minima[spread_at] : record, record,
             has_spread ? rows.maxima[spread_at] : record);
      spread_at += has_spread ? 1 : 0;
    }
    for (const auto& [entity, last] : earlier) hand_over(last);
  }

  void finish() {
    for (const auto& [entity, last] : waiting_) hand_over(last);
  }

 private:
  using Waiting = std::map<std::int64_t, Spread<Record>>;

  void follow(Spread<Record>& last, const Record& least, Record mean, const Record& most) {
    if (last.mean.time_us != mean.time_us) {
      hand_over(last);
      last = {least, std::move(mean), most};
      return;
    }
    for (const auto& [metric, column] : columns_) {
      if (metric->over_time == Reduce::level) mean.*metric->number = last.mean.*metric->number;
    }
    last.mean = std::move(mean);
  }

  void hand_over(const Spread<Record>& spread) {
    const Record& record = spread.mean;
    if (!record.time_us) return;
    if constexpr (requires { record.step; }) {
      if (!step_.empty() && record.step != step_) return;
    }
    row_.time_us = *record.time_us;
    for_each_identifier<Record>([&](auto to, auto from) { row_.entity.*to = record.*from; });
    if constexpr (requires { record.name; }) row_.entity.name = record.name;
    row_.values.clear();
    row_.texts.clear();
    for (const auto& [metric, column] : columns_) {
      if (metric->text != nullptr) {
        if (!(record.*metric->text).empty()) row_.texts.emplace_back(column, record.*metric->text);
      } else if (const Reading value = record.*metric->number) {
        row_.values.push_back({column, *value, (spread.minimum.*metric->number).value_or(*value),
                               (spread.maximum.*metric->number).value_or(*value)});
      }
    }
    take_(row_);
  }

  Rows<Record> Series::* table_;
  std::string_view step_;
  Take take_;
  std::vector<std::pair<const Metric<Record>*, const Column*>> columns_;
  Waiting waiting_;
  Row row_;
};

Failure read_file(const SeriesFile& file, std::string_view step, const std::function<void(Row&)>& take) {
  auto readers =
      std::apply([&](auto... table) { return std::tuple{TableReader(table, step, take)...}; }, tables);
  Failure failure = read_series(file.path, [&](const Series& block) {
    std::apply([&](auto&... reader) { (reader.add(block), ...); }, readers);
  });
  std::apply([](auto&... reader) { (reader.finish(), ...); }, readers);
  return failure;
}

/// The step that the card is of, if the file has others too. Only then is there an end to its rows.
std::string_view step_within(const JobSummary& summary, const SeriesFile& file) {
  const std::size_t dot = summary.job.id.find('.');
  if (dot == std::string::npos || file.end_us == INT64_MAX || !summary.job.mark.empty()) return "";
  return std::string_view(summary.job.id).substr(dot + 1);
}

}  // namespace

const std::vector<Column>& series_columns() {
  static const auto all = [] {
    std::vector<Column> columns;
    std::apply([&](auto... table) { (add_columns(columns, table), ...); }, tables);
    return columns;
  }();
  return all;
}

std::string run_of(const SeriesFile& file) {
  const std::string name = std::filesystem::path(file.path).filename();
  return name.substr(0, name.find('@'));
}

double files_done(const JobSummary& summary, std::size_t file, double time_s) {
  return static_cast<double>(file) + std::clamp(ratio(time_s, summary.job.elapsed_s).value_or(0), 0.0, 1.0);
}

Error no_rows(const JobSummary& summary) {
  const bool is_part =
      std::ranges::any_of(summary.files, [](const SeriesFile& file) { return file.end_us != INT64_MAX; });
  if (is_part)
    return {"there is nothing to export", "no row of the series ends in that time", "Export the whole job."};
  return {"there is nothing to export", "no series had been stored, which happens every ten seconds",
          "'jobcard report --format csv' has the totals."};
}

Failure read_rows(const JobSummary& summary, bool shows_progress,
                  const std::function<bool(const Row&)>& take) {
  Percentage progress("Reading the series", shows_progress);
  bool found = false;
  bool goes_on = true;
  for (std::size_t at = 0; at < summary.files.size() && goes_on; ++at) {
    const SeriesFile& file = summary.files[at];
    const Reading start_unix_us = summary.nodes[file.node].run.start_unix_us;
    Failure failure = read_file(file, step_within(summary, file), [&](Row& row) {
      row.time_us += file.shift_us;
      if (!goes_on || row.time_us < 0 || row.time_us > file.end_us) return;
      row.file = at;
      row.unix_us = start_unix_us ? Reading(*start_unix_us + row.time_us) : std::nullopt;
      found = true;
      goes_on = take(row);
      progress.reach(files_done(summary, at, to_seconds(row.time_us)), summary.files.size());
    });
    if (failure) return failure;
  }
  return found ? Failure() : no_rows(summary);
}

}  // namespace jobcard
