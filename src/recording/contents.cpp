#include "recording/contents.hpp"

#include <algorithm>

#include "recording/table.hpp"

namespace jobcard {
namespace {

/// Calls `visit(rows, statistic)` for each table of a Snapshot or Series, const or not.
void for_each_table_of_snapshot(auto& snapshot, const auto& visit) {
  const auto visit_spread = [&](auto& spread) {
    visit(spread.minimum, Statistic::minimum);
    visit(spread.mean, Statistic::mean);
    visit(spread.maximum, Statistic::maximum);
  };
  visit(snapshot.run, Statistic::latest);
  visit(snapshot.job, Statistic::latest);
  visit_spread(snapshot.job_levels);
  visit(snapshot.node, Statistic::latest);
  visit_spread(snapshot.node_levels);
  visit(snapshot.cpus, Statistic::latest);
  visit(snapshot.processes, Statistic::latest);
  visit(snapshot.threads, Statistic::latest);
  visit(snapshot.parts, Statistic::latest);
  visit(snapshot.timeline, Statistic::latest);
  visit(snapshot.gaps, Statistic::latest);
  visit(snapshot.meters, Statistic::latest);
  visit(snapshot.gpus.values, Statistic::mean);
  visit(snapshot.gpus.minima, Statistic::minimum);
  visit(snapshot.gpus.maxima, Statistic::maximum);
  Snapshot::for_each_profile([&](auto list) { visit(snapshot.*list, Statistic::latest); });
}

void for_each_table_of_series(auto& series, const auto& visit) {
  const auto visit_rows = [&](auto& rows) {
    visit(rows.values, Statistic::mean);
    visit(rows.minima, Statistic::minimum);
    visit(rows.maxima, Statistic::maximum);
  };
  visit_rows(series.job);
  visit_rows(series.node);
  visit_rows(series.cpus);
  visit_rows(series.processes);
  visit_rows(series.threads);
  visit_rows(series.ranks);
  visit_rows(series.gpus);
  visit_rows(series.meters);
}

struct Encode {
  std::string& payload;

  template <class Record>
  void operator()(const std::vector<Record>& rows, Statistic statistic) const {
    encode_table<Record>(payload, rows, statistic);
  }

  template <class Record>
  void operator()(const Record& row, Statistic statistic) const {
    const auto& metrics = Catalogue<Record>::metrics;
    const bool anything_known =
        std::any_of(metrics.begin(), metrics.end(), [&](const Metric<Record>& metric) {
          return metric.text != nullptr ? !(row.*metric.text).empty() : (row.*metric.number).has_value();
        });
    if (anything_known) encode_table<Record>(payload, {&row, 1}, statistic);
  }
};

struct Decode {
  TableDecoder& table;

  template <class Record>
  void operator()(std::vector<Record>& rows, Statistic statistic) const {
    decode_table(table, rows, statistic);
  }

  template <class Record>
  void operator()(Record& row, Statistic statistic) const {
    std::vector<Record> rows;
    if (table.rows() == 1) decode_table(table, rows, statistic);
    if (!rows.empty()) row = std::move(rows.front());
  }
};

}  // namespace

std::string encode_snapshot(const Snapshot& snapshot) {
  std::string payload;
  for_each_table_of_snapshot(snapshot, Encode{payload});
  return payload;
}

std::optional<Snapshot> decode_snapshot(std::string_view payload) {
  Snapshot snapshot;
  TableDecoder table(payload);
  while (table.next_table()) for_each_table_of_snapshot(snapshot, Decode{table});
  if (table.failed()) return std::nullopt;
  return snapshot;
}

std::string encode_series(const Series& series) {
  std::string payload;
  for_each_table_of_series(series, Encode{payload});
  return payload;
}

std::optional<Series> decode_series(std::string_view payload, std::span<const Scope> scopes) {
  Series series;
  TableDecoder table(payload);
  while (table.next_table()) {
    if (scopes.empty() || std::count(scopes.begin(), scopes.end(), table.scope()) > 0)
      for_each_table_of_series(series, Decode{table});
  }
  if (table.failed()) return std::nullopt;
  return series;
}

}  // namespace jobcard
