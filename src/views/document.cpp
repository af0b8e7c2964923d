#include "views/document.hpp"

#include <cmath>

#include "analysis/ending.hpp"
#include "analysis/groups.hpp"
#include "model/catalogue.hpp"
#include "model/cpu_set.hpp"
#include "views/amounts.hpp"

namespace jobcard {
namespace {

Document value(Reading reading) { return reading ? Document(*reading) : Document(); }
Document value(Figure figure) { return figure ? Document(std::round(*figure * 1e6) / 1e6) : Document(); }
Document value(const std::string& text) { return text.empty() ? Document() : Document(text); }
Document seconds(Reading microseconds) { return value(as_seconds(microseconds)); }
Document units(Reading thousandths) {
  return thousandths ? Document(static_cast<double>(*thousandths) / 1000) : Document();
}

/// The word for a stored number, if the figure that it describes is known.
Document word(Reading number, Reading described, std::initializer_list<const char*> words) {
  if (!described || number < Reading(0) || *number >= std::ssize(words)) return {};
  return std::data(words)[*number];
}

Document source(Reading number, Reading described) {
  return word(number, described, {"process tree", "cgroup"});
}

template <class Record>
void add_metrics(Document& row, const Record& record) {
  for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
    const std::string name(metric.name);
    switch (metric.unit) {
      case Unit::number:
        row[name] = value(record.*metric.number);
        break;
      case Unit::bytes:
        row[name + "_bytes"] = value(record.*metric.number);
        break;
      case Unit::microseconds:
        row[name + "_s"] = seconds(record.*metric.number);
        break;
      case Unit::thousandths:
        row[name] = units(record.*metric.number);
        break;
      case Unit::text:
        row[name] = record.*metric.text;
        break;
      case Unit::cpu_list:
        row[name] = CpuSet::parse(record.*metric.text).members();
        break;
    }
  }
}

template <class Record>
Document row_of(const Record& record, const std::string& node) {
  Document row{{"node", value(node)}};
  add_metrics(row, record);
  return row;
}

template <class Record, class RowOf>
Document list_of(const std::vector<Record>& records, const RowOf& row) {
  Document list = Document::array();
  for (const Record& record : records) list.push_back(row(record));
  return list;
}

Document job_section(const JobSummary& summary) {
  const RunRecord& run = summary.measured.run;
  return {
      {"id", value(run.id)},
      {"name", value(summary.job.name)},
      {"state", summary.job.state},
      {"exit_code", value(run.exit_code)},
      {"signal", value(run.signal ? signal_name(*run.signal) : "")},
      {"start", value(run.start_unix_us ? format_time(*run.start_unix_us, "%Y-%m-%dT%H:%M:%SZ", true) : "")},
      {"elapsed_s", value(summary.job.elapsed_s)},
      {"nodes", 1},
      {"ranks", value(summary.job.ranks)},
      {"processes_sampled", value(summary.measured.job.processes_seen)},
      {"threads_sampled", value(summary.measured.job.threads_seen)},
      {"processes_left", value(run.processes_left)},
      {"rows_dropped", value(run.rows_dropped)},
      {"partial", !summary.job.partial_because.empty()},
      {"partial_because", summary.job.partial_because}};
}

Document cpu_section(const JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  return {{"used_s", value(summary.cpu.used_s)},
          {"user_s", seconds(job.user_us)},
          {"system_s", seconds(job.system_us)},
          {"wait_s", seconds(job.wait_us)},
          {"mean_cpus", value(summary.cpu.mean_cpus)},
          {"available_cpus", value(summary.cpu.available)},
          {"available_percent", value(summary.cpu.available_percent)},
          {"cores", value(summary.cpu.cores)},
          {"core_percent", value(summary.cpu.core_percent)},
          {"quota_cpus", units(summary.measured.run.cpu_quota_millicpus)},
          {"throttled_s", seconds(job.throttled_us)},
          {"source", source(job.cpu_source, job.cpu_us)}};
}

Document memory_section(const JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  const Spread<JobRecord>& levels = summary.measured.job_levels;
  return {{"peak_bytes", value(job.memory_peak_bytes)},
          {"mean_bytes", value(levels.mean.memory_bytes)},
          {"page_cache_bytes", value(levels.maximum.cache_bytes)},
          {"mapped_file_bytes", value(levels.maximum.mapped_file_bytes)},
          {"limit_bytes", value(summary.measured.run.memory_limit_bytes)},
          {"oom_kills", value(summary.oom_kills)},
          {"minor_faults", value(job.minor_faults)},
          {"major_faults", value(job.major_faults)},
          {"source", source(job.memory_source, job.memory_peak_bytes)},
          {"peak_method", word(job.peak_method, job.memory_peak_bytes,
                               {"sampled", "high-water mark", "sampled, with tmpfs estimated"})}};
}

Document node_row(const Snapshot& measured) {
  const NodeRecord& node = measured.node;
  return {{"node", value(measured.run.node)},
          {"memory_total_bytes", value(node.memory_total_bytes)},
          {"memory_used_bytes",
           {{"mean", value(measured.node_levels.mean.memory_used_bytes)},
            {"max", value(measured.node_levels.maximum.memory_used_bytes)}}},
          {"load",
           {{"mean", units(measured.node_levels.mean.load_thousandths)},
            {"max", units(measured.node_levels.maximum.load_thousandths)}}},
          {"cpu_pressure_s", seconds(node.cpu_pressure_us)},
          {"memory_pressure_s", seconds(node.memory_pressure_us)},
          {"io_pressure_s", seconds(node.io_pressure_us)},
          {"received_bytes", value(node.received_bytes)},
          {"sent_bytes", value(node.sent_bytes)}};
}

}  // namespace

Document thread_document(const ThreadRecord& thread, const std::string& node) {
  Document row = row_of(thread, node);
  row["role"] = role_of(thread);
  return row;
}

Document summary_document(const JobSummary& summary) {
  const Snapshot& measured = summary.measured;
  const RunRecord& run = measured.run;
  const JobRecord& job = measured.job;
  const auto plain_row = [&](const auto& record) { return row_of(record, run.node); };
  const Document unknown;
  // An object copies its members when it grows, and some of these are large.
  Document document = Document::object();
  document.get_ref<Document::object_t&>().reserve(32);
  document["schema"] = 1;
  document["job"] = job_section(summary);
  document["requested"] = {{"cpus", value(run.requested_cpus)},
                           {"memory_bytes", value(run.requested_memory_bytes)},
                           {"time_s", seconds(run.requested_time_us)}};
  document["efficiency"] = {{"cpu_percent", value(summary.efficiency.cpu_percent)},
                            {"memory_percent", value(summary.efficiency.memory_percent)},
                            {"time_percent", value(summary.efficiency.time_percent)},
                            {"gpu_percent", unknown}};
  document["cpu"] = cpu_section(summary);
  document["memory"] = memory_section(summary);
  document["io"] = {{"read_bytes", value(job.read_bytes)},
                    {"written_bytes", value(job.written_bytes)},
                    {"read_calls", value(job.read_calls)},
                    {"write_calls", value(job.write_calls)},
                    {"storage_read_bytes", value(job.storage_read_bytes)},
                    {"storage_written_bytes", value(job.storage_written_bytes)}};
  document["energy"] = {{"joules", unknown}, {"source", unknown}};
  document["mpi"] = {{"percent", unknown},
                     {"load_balance", unknown},
                     {"ranks", Document::array()},
                     {"functions", Document::array()}};
  document["suggested"] = {
      {"cpus", unknown}, {"gpus", unknown}, {"memory_bytes", unknown}, {"time_s", unknown}};
  document["overhead"] = {{"cpu_s", seconds(job.own_cpu_us)},
                          {"cpu_percent", value(summary.own_cpu_percent)},
                          {"memory_bytes", value(job.own_memory_bytes)},
                          {"interval_s", seconds(run.interval_us)}};
  document["findings"] = Document::array();
  document["gpus"] = Document::array();
  document["regions"] = Document::array();
  document["not_measured"] = list_of(measured.gaps, plain_row);
  document["nodes"] = Document::array({node_row(measured)});
  document["timeline"] = list_of(summary.timeline, [](const JobSummary::Stretch& stretch) {
    return Document{{"end_s", stretch.end_s},
                    {"busy_cpus", value(stretch.busy_cpus)},
                    {"memory_peak_bytes", value(stretch.memory_peak_bytes)}};
  });
  document["hardware_threads"] = list_of(measured.cpus, plain_row);
  document["processes"] = list_of(measured.processes, plain_row);
  document["threads"] = list_of(
      measured.threads, [&](const ThreadRecord& thread) { return thread_document(thread, run.node); });
  return document;
}

}  // namespace jobcard
