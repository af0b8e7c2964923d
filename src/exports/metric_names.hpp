#pragma once
// The names, units and labels of the series in OpenMetrics, for whatever writes or serves them.

#include "exports/rows.hpp"

namespace jobcard {

/// Which figure of a row a family has. Only a level has the last two.
enum class Aspect : std::uint8_t { value, least, most };

struct MetricFamily {
  std::string name;
  std::string sample_name;
  std::string_view type;
  std::string_view unit;
  std::string help;
  /// A sample is the stored number times the one and over the other.
  std::int64_t factor = 1;
  std::int64_t stored_per_unit = 1;
};

/// `column` is a number.
MetricFamily family_of(const Column& column, Aspect aspect);
/// Its samples are 1, with the texts of the scope's rows as labels.
MetricFamily info_family_of(std::string_view scope);

// Labels are escaped and separated by commas, without the braces.

/// An empty label is the same as none.
void add_label(std::string& labels, std::string_view name, std::string_view value);
std::string labels_of_job(std::string_view cluster, std::string_view job_id, std::string_view node);

// These three add up in this order.

std::string labels_of_file(const JobSummary& summary, const SeriesFile& file);
void add_entity_labels(std::string& labels, const Entity& entity);
void add_info_labels(std::string& labels, const JobSummary& summary, const Row& row);

}  // namespace jobcard
