#pragma once
// The rows of a job's series, alike for every scope.

#include <functional>

#include "analysis/summary.hpp"
#include "model/metric.hpp"

namespace jobcard {

/// A metric of the catalogue that the series have.
struct Column {
  std::size_t position;  ///< In `series_columns`.
  std::string_view scope;
  std::string_view name;
  std::string_view key;  ///< With its unit, as in JSON.
  Unit unit;
  Reduce over_time;
  std::string_view summary;
};

/// By scope. Those that say whose row it is are in `Entity` instead.
const std::vector<Column>& series_columns();

/// Whose row it is. Each scope has some of these.
struct Entity {
  Reading serial, cpu, gpu, rank, pid, tid;
  std::string_view name;
};

struct Value {
  const Column* column;
  std::int64_t stored;  ///< Of a level, the mean.
  std::int64_t least;
  std::int64_t most;
};

/// What is known of one entity at the end of one stretch of time.
struct Row {
  std::size_t file = 0;  ///< Among the summary's `files`.
  Scope scope = Scope::run;
  std::string_view scope_name;
  std::int64_t time_us = 0;  ///< On the card.
  Reading unix_us;
  Entity entity;
  std::vector<Value> values;
  std::vector<std::pair<const Column*, std::string_view>> texts;
};

/// Tells apart the recordings of one node.
std::string run_of(const SeriesFile& file);

/// How many files are done when the one at `file` has reached `time_s`.
double files_done(const JobSummary& summary, std::size_t file, double time_s);

Error no_rows(const JobSummary& summary);

/// Hands over the rows that end within the card's time, file by file and each entity's in time order, while
/// `take` returns true. Fails if there are none.
Failure read_rows(const JobSummary& summary, bool shows_progress,
                  const std::function<bool(const Row&)>& take);

}  // namespace jobcard
