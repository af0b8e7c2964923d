#include "views/data.hpp"

#include <span>

#include "analysis/amounts.hpp"
#include "analysis/ending.hpp"
#include "analysis/nodes.hpp"
#include "model/catalogue.hpp"
#include "model/time_text.hpp"
#include "views/findings.hpp"
#include "views/hardware_data.hpp"
#include "views/profile_data.hpp"
#include "views/record_data.hpp"
#include "views/tree_writer.hpp"

namespace jobcard {
namespace {

using Shape = TreeWriter::Shape;

Figure units(Reading thousandths) { return ratio(as_figure(thousandths), 1000); }

template <class Record>
void put_of_all_nodes(TreeWriter& out, std::string_view key, const JobSummary& summary,
                      std::vector<Record> Snapshot::* list) {
  out.list(key, [&] {
    for (const Snapshot& node : summary.nodes) {
      for (const Record& record : node.*list) out.object("", [&] { put_record(out, record, node.run.node); });
    }
  });
}

void put_mean_and_max(TreeWriter& out, std::string_view key, Figure mean, Figure max) {
  out.object(key, [&] {
    out.put("mean", mean);
    out.put("max", max);
  });
}

void put_job(TreeWriter& out, const JobSummary& summary) {
  const JobSummary::Job& job = summary.job;
  out.put("id", job.id);
  out.put("name", job.name);
  out.put("mark", job.mark);
  out.put("user", job.user);
  out.put("cluster", job.cluster);
  out.put("state", job.state);
  out.put("reason", job.reason);
  out.put("exit_code", job.exit_code);
  out.put("signal", job.signal ? signal_name(*job.signal) : "");
  out.put("start", job.start_unix_us ? format_time(*job.start_unix_us, "%Y-%m-%dT%H:%M:%SZ", true) : "");
  out.put("elapsed_s", job.elapsed_s);
  out.put("nodes", job.nodes);
  out.put("nodes_recorded", Reading(std::ssize(summary.nodes)));
  out.put("node_list", job.node_list);
  out.put("ranks", job.ranks);
  out.put("processes_sampled", summary.measured.job.processes_seen);
  out.put("threads_sampled", summary.measured.job.threads_seen);
  out.put("processes_left", summary.measured.run.processes_left);
  out.put("rows_dropped", summary.measured.run.rows_dropped);
  out.put_flag("partial", !job.partial_because.empty());
  out.put_texts("partial_because", job.partial_because);
}

void put_efficiency(TreeWriter& out, const JobSummary::Efficiency& efficiency) {
  out.put("cpu_percent", efficiency.cpu_percent);
  out.put("memory_percent", efficiency.memory_percent);
  out.put("time_percent", efficiency.time_percent);
  out.put("gpu_percent", efficiency.gpu_percent);
}

void put_cpu(TreeWriter& out, const JobSummary& summary) {
  const JobSummary::Cpu& cpu = summary.cpu;
  out.put("used_s", cpu.used_s);
  out.put("user_s", cpu.user_s);
  out.put("system_s", cpu.system_s);
  out.put("sampled_wait_s", as_seconds(summary.measured.job.wait_us));
  out.put("mean_cpus", cpu.mean_cpus);
  out.put("unused_core_hours", cpu.unused_core_hours);
  out.put("available_cpus", cpu.available);
  out.put("available_percent", cpu.available_percent);
  out.put("cores", cpu.cores);
  out.put("core_percent", cpu.core_percent);
  out.put("quota_cpus", units(summary.measured.run.cpu_quota_millicpus));
  out.put("throttled_s", as_seconds(summary.measured.job.throttled_us));
  out.put("source", cpu.source);
}

void put_memory(TreeWriter& out, const JobSummary& summary) {
  const Snapshot& measured = summary.measured;
  out.put("peak_bytes", summary.memory.peak_bytes);
  if (summary.memory.peak_bytes) {
    out.put_flag("peak_is_lower_bound", summary.memory.at_least);
  } else {
    out.put_unknown("peak_is_lower_bound");
  }
  out.put("mean_bytes", measured.job_levels.mean.memory_bytes);
  out.put("page_cache_bytes", measured.job_levels.maximum.cache_bytes);
  out.put("mapped_file_bytes", measured.job_levels.maximum.mapped_file_bytes);
  out.put("swap_bytes", measured.job_levels.maximum.swap_bytes);
  out.put("refetched_bytes", measured.job.refetched_bytes);
  out.put("limit_bytes", measured.run.memory_limit_bytes);
  out.put("oom_kills", summary.memory.oom_kills);
  out.put("minor_faults", measured.job.minor_faults);
  out.put("major_faults", measured.job.major_faults);
  out.put("source", summary.memory.source);
  out.put("peak_method", summary.memory.method);
}

void put_io(TreeWriter& out, const JobRecord& job) {
  out.put("read_bytes", job.read_bytes);
  out.put("written_bytes", job.written_bytes);
  out.put("read_calls", job.read_calls);
  out.put("write_calls", job.write_calls);
  out.put("storage_read_bytes", job.storage_read_bytes);
  out.put("storage_written_bytes", job.storage_written_bytes);
  out.put("storage_wait_s", as_seconds(job.storage_wait_us));
}

void put_node(TreeWriter& out, const Snapshot& measured) {
  const NodeRecord& node = measured.node;
  const Spread<NodeRecord>& levels = measured.node_levels;
  out.put("node", measured.run.node);
  out.put("cpus", measured.run.requested_cpus);
  out.put("cpu_s", as_seconds(measured.job.cpu_us));
  out.put("cpu_percent", busy_percent(measured));
  out.put("memory_peak_bytes", measured.job.memory_peak_bytes);
  out.put("memory_total_bytes", node.memory_total_bytes);
  put_mean_and_max(out, "memory_used_bytes", as_figure(levels.mean.memory_used_bytes),
                   as_figure(levels.maximum.memory_used_bytes));
  put_mean_and_max(out, "load", units(levels.mean.load_thousandths), units(levels.maximum.load_thousandths));
  out.put("cpu_pressure_s", as_seconds(node.cpu_pressure_us));
  out.put("memory_pressure_s", as_seconds(node.memory_pressure_us));
  out.put("io_pressure_s", as_seconds(node.io_pressure_us));
  out.put("received_bytes", node.received_bytes);
  out.put("sent_bytes", node.sent_bytes);
}

void put_members(TreeWriter& out, std::string_view key, const std::vector<JobSummary::Member>& members) {
  out.rows(key, members, [&](const JobSummary::Member& member) {
    out.put("id", member.id);
    out.put("name", member.name);
    out.put("state", member.state);
    out.put("elapsed_s", member.elapsed_s);
    out.put("cpus", member.cpus);
    out.put("cpu_s", member.cpu_s);
    out.put("memory_peak_bytes", member.memory_peak_bytes);
    put_efficiency(out, member.efficiency);
  });
}

void put_array(TreeWriter& out, const JobSummary::Family& family) {
  out.rows("states", family.tasks_by_state, [&](const auto& entry) {
    out.put("state", entry.first);
    out.put("tasks", Reading(entry.second));
  });
  const auto ranges = {std::pair{"elapsed_s", family.elapsed_s},
                       {"cpu_percent", family.cpu_percent},
                       {"memory_percent", family.memory_percent},
                       {"time_percent", family.time_percent}};
  out.rows("ranges", std::span(ranges).first(family.members.empty() ? 0 : ranges.size()),
           [&](const auto& entry) {
             out.put("figure", std::string(entry.first));
             out.put("min", entry.second.minimum);
             out.put("median", entry.second.median);
             out.put("max", entry.second.maximum);
           });
  out.rows("outliers", family.outliers, [&](const auto& entry) {
    out.put("id", entry.first);
    out.put("why", entry.second);
  });
}

void put_sections(TreeWriter& out, const JobSummary& summary) {
  out.object("job", [&] { put_job(out, summary); });
  out.object("requested", [&] {
    out.put("cpus", summary.requested.cpus);
    out.put("gpus", summary.requested.gpus);
    out.put("memory_bytes", summary.requested.memory_bytes);
    out.put("time_s", summary.requested.time_s);
  });
  out.object("efficiency", [&] { put_efficiency(out, summary.efficiency); });
  out.object("cpu", [&] { put_cpu(out, summary); });
  out.object("memory", [&] { put_memory(out, summary); });
  out.object("io", [&] { put_io(out, summary.measured.job); });
  put_hardware(out, summary);
  out.object("mpi", [&] { put_mpi(out, summary.mpi); });
  out.object("openmp", [&] {
    out.put("work_s", summary.openmp.work_s);
    out.put("teams_s", summary.openmp.teams_s);
    out.put("work_percent", summary.openmp.work_percent);
    out.put("threads", summary.openmp.most_threads);
  });
  out.object("overhead", [&] {
    out.put("cpu_s", as_seconds(summary.measured.job.own_cpu_us));
    out.put("cpu_percent", summary.own_cpu_percent);
    out.put("memory_bytes", summary.measured.job.own_memory_bytes);
    out.put("interval_s", as_seconds(summary.measured.run.interval_us));
  });
}

void put_lists(TreeWriter& out, const JobSummary& summary) {
  static const JobSummary::Family no_family;
  const JobSummary::Family& family = summary.family ? *summary.family : no_family;
  out.put_texts("notes", summary.notes);
  put_regions(out, summary.regions);
  put_gpus(out, summary);
  put_of_all_nodes(out, "meters", summary, &Snapshot::meters);
  put_members(out, "steps", summary.steps);
  put_members(out, "marks", summary.marks);
  put_members(out, "attempts", summary.attempts);
  put_members(out, "members", family.members);
  out.object("spread", [&] { put_array(out, family); });
  put_of_all_nodes(out, "not_measured", summary, &Snapshot::gaps);
  out.rows("nodes", summary.nodes, [&](const Snapshot& node) { put_node(out, node); });
  out.rows("timeline", summary.timeline, [&](const JobSummary::Stretch& stretch) {
    out.put("end_s", Figure(stretch.end_s));
    out.put("busy_cpus", stretch.busy_cpus);
    out.put("memory_peak_bytes", stretch.memory_peak_bytes);
    out.put("gpu_percent", stretch.gpu_percent);
    out.put("mpi_percent", stretch.mpi_percent);
    out.put("threads_waiting_for_storage", stretch.threads_waiting_for_storage);
  });
  put_of_all_nodes(out, "hardware_threads", summary, &Snapshot::cpus);
  put_of_all_nodes(out, "processes", summary, &Snapshot::processes);
  put_of_all_nodes(out, "threads", summary, &Snapshot::threads);
}

std::string write_summary(const JobSummary& summary, const Diagnosis& diagnosis, Shape shape) {
  TreeWriter out(shape);
  out.put("schema", Reading(1));
  put_sections(out, summary);
  out.object("suggested", [&] { put_suggestion(out, diagnosis.suggested); });
  put_findings(out, diagnosis);
  put_lists(out, summary);
  return out.finish();
}

std::string thread_line(const ThreadRecord& thread, const std::string& node, Shape shape) {
  TreeWriter out(shape);
  put_record(out, thread, node);
  return out.finish();
}

}  // namespace

std::string summary_json(const JobSummary& summary, const Diagnosis& diagnosis) {
  return write_summary(summary, diagnosis, Shape::json);
}
std::string summary_json_line(const JobSummary& summary, const Diagnosis& diagnosis) {
  return write_summary(summary, diagnosis, Shape::json_line);
}
std::string summary_csv_header() { return write_summary({}, {}, Shape::csv_header); }
std::string summary_csv_row(const JobSummary& summary, const Diagnosis& diagnosis) {
  return write_summary(summary, diagnosis, Shape::csv_row);
}

std::string threads_csv(const JobSummary& summary) {
  std::string text = thread_line({}, "", Shape::csv_header);
  for (const Snapshot& node : summary.nodes) {
    for (const ThreadRecord& thread : node.threads)
      text += thread_line(thread, node.run.node, Shape::csv_row);
  }
  return text;
}

}  // namespace jobcard
