#include "exports/metric_names.hpp"

#include "model/printable.hpp"
#include "views/record_data.hpp"

namespace jobcard {
namespace {

/// Prometheus wants base units, spelled out.
std::string_view unit_name(Unit unit) {
  switch (unit) {
    case Unit::bytes:
      return "bytes";
    case Unit::microseconds:
      return "seconds";
    case Unit::millipercent:
      return "percent";
    case Unit::milliwatts:
      return "watts";
    case Unit::millijoules:
      return "joules";
    case Unit::millidegrees:
      return "celsius";
    case Unit::kilohertz:
      return "hertz";
    case Unit::millivolts:
      return "volts";
    default:
      return "";
  }
}

}  // namespace

MetricFamily family_of(const Column& column, Aspect aspect) {
  const bool counts = column.over_time == Reduce::increase;
  MetricFamily family{"jobcard_", "", counts ? "counter" : "gauge", unit_name(column.unit),
                      std::string(column.summary)};
  family.name.append(column.scope).append("_").append(column.name);
  if (aspect != Aspect::value) {
    family.name += aspect == Aspect::least ? "_min" : "_max";
    family.help +=
        aspect == Aspect::least ? " (lowest since the sample before)" : " (highest since the sample before)";
  }
  const std::string suffix = "_" + std::string(family.unit);
  if (!family.unit.empty() && !family.name.ends_with(suffix)) family.name += suffix;
  family.sample_name = family.name + (counts ? "_total" : "");
  if (column.unit == Unit::kilohertz) {
    family.factor = 1000;
  } else {
    family.stored_per_unit = static_cast<std::int64_t>(shown_unit(column.unit).stored_per_unit);
  }
  return family;
}

MetricFamily info_family_of(std::string_view scope) {
  const std::string name = "jobcard_" + std::string(scope);
  return {name, name + "_info", "info", "", "What is known of the " + std::string(scope) + " as text"};
}

void add_label(std::string& labels, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  labels.append(labels.empty() ? "" : ",").append(name).append("=\"");
  for (const char letter : printable(value)) {
    if (letter == '"' || letter == '\\') labels += '\\';
    labels += letter;
  }
  labels += '"';
}

std::string labels_of_job(std::string_view cluster, std::string_view job_id, std::string_view node) {
  std::string labels;
  add_label(labels, "cluster", cluster);
  add_label(labels, "jobid", job_id);  // Prometheus has its own use for `job`.
  add_label(labels, "node", node);
  return labels;
}

std::string labels_of_file(const JobSummary& summary, const SeriesFile& file) {
  const RunRecord& run = summary.nodes[file.node].run;
  // A step's series are stretches of the job's, so they have its id.
  std::string labels =
      labels_of_job(run.cluster, summary.job.id.substr(0, summary.job.id.find('.')), run.node);
  add_label(labels, "run", run_of(file));
  return labels;
}

void add_entity_labels(std::string& labels, const Entity& entity) {
  for (const auto& [name, number] : {std::pair{"serial", entity.serial},
                                     {"cpu", entity.cpu},
                                     {"gpu", entity.gpu},
                                     {"rank", entity.rank},
                                     {"pid", entity.pid},
                                     {"tid", entity.tid}}) {
    if (number) add_label(labels, name, std::to_string(*number));
  }
  add_label(labels, "name", entity.name);
}

void add_info_labels(std::string& labels, const JobSummary& summary, const Row& row) {
  if (row.scope == Scope::job) {
    add_label(labels, "name", summary.job.name);
    add_label(labels, "user", summary.job.user);
  }
  for (const auto& [column, text] : row.texts) add_label(labels, column->name, text);
}

}  // namespace jobcard
