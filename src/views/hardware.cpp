#include "views/hardware.hpp"

#include <algorithm>

#include "analysis/amounts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "views/record_data.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_gpus_shown = 16;

std::string whole(Figure value) { return value ? formatted("{:.0f}", *value) : "-"; }

void append(std::string& text, std::string_view separator, const std::string& more) {
  text.append(text.empty() ? "" : separator).append(more);
}

std::string counters_text(const MeterSummary& meters, bool several_nodes) {
  std::string text;
  const char* const each = several_nodes ? " a node" : "";
  if (meters.cycles_per_instruction)
    append(text, ", ", formatted("{:.2f} cycles per instruction", *meters.cycles_per_instruction));
  if (meters.clock_ghz) append(text, ", ", formatted("{:.2f} GHz", *meters.clock_ghz));
  if (meters.gflops) append(text, ", ", format_number(meters.gflops) + " GFLOPS" + each);
  if (meters.memory_gb_per_s)
    append(text, "; ", format_number(meters.memory_gb_per_s) + " GB/s of memory for a whole node");
  return text;
}

std::string traffic_text(const MeterRecord& all) {
  std::string text;
  const auto add = [&](const char* name, Reading in_bytes, Reading out_bytes) {
    if (std::max(in_bytes, out_bytes) >= Reading(mebibyte))
      append(text, "; ",
             formatted("{} {} in, {} out", name, format_bytes(as_figure(in_bytes)),
                       format_bytes(as_figure(out_bytes))));
  };
  add("InfiniBand", all.infiniband_received_bytes, all.infiniband_sent_bytes);
  add("Slingshot", all.slingshot_received_bytes, all.slingshot_sent_bytes);
  add("Lustre", all.lustre_read_bytes, all.lustre_written_bytes);
  add("NFS", all.nfs_read_bytes, all.nfs_written_bytes);
  return text.empty() ? text : text + " (whole nodes)";
}

std::string in_unit(Reading stored, Unit unit) {
  const Figure value = ratio(as_figure(stored), shown_unit(unit).stored_per_unit);
  if (!value) return "-";
  switch (unit) {
    case Unit::bytes:
      return format_bytes(value);
    case Unit::microseconds:
      return format_duration(value);
    case Unit::millipercent:
      return format_percent(value);
    case Unit::milliwatts:
      return whole(value) + " W";
    case Unit::millijoules:
      return format_energy(*value);
    case Unit::millidegrees:
      return whole(value) + " C";
    case Unit::kilohertz:
      return whole(value) + " MHz";
    case Unit::millivolts:
      return formatted("{:.3f} V", *value);
    default:
      return format_count(value);
  }
}

std::string identity_lines(const GpuRecord& gpu) {
  std::string text = printable(gpu.id);
  if (gpu.address != gpu.id && !gpu.address.empty()) text += " at " + printable(gpu.address);
  if (!gpu.cpus_near.empty()) text += ", near CPUs " + printable(gpu.cpus_near);
  if (gpu.numa_node) text += formatted(" (NUMA node {})", *gpu.numa_node);
  text = wrapped("  ", text);
  if (!gpu.pids.empty()) text += wrapped("  Used by processes ", printable(gpu.pids));
  if (!gpu.throttle_causes.empty()) text += wrapped("  Throttled by ", printable(gpu.throttle_causes));
  return text;
}

std::string device_text(const GpuSummary& gpu, TextStyle style) {
  const auto& [least, mean, most] = gpu.figures;
  TextTable table({"<FIGURE", "MIN", "MEAN", "MAX", "<TOTAL"});
  for (const Metric<GpuRecord>& metric : Catalogue<GpuRecord>::metrics) {
    const bool is_property = metric.over_time == Reduce::key ||
                             (metric.over_time == Reduce::latest && metric.unit == Unit::number);
    if (metric.number == nullptr || is_property || !(mean.*metric.number)) continue;
    std::string name(metric.number == &GpuRecord::span_us ? "watched" : metric.name);
    std::ranges::replace(name, '_', ' ');
    const std::string own = in_unit(mean.*metric.number, metric.unit);
    if (metric.over_time == Reduce::level) {
      table.add_row({name, in_unit(least.*metric.number, metric.unit), own,
                     in_unit(most.*metric.number, metric.unit), ""});
    } else {
      table.add_row({name, "", "", "", own});
    }
  }
  return section(formatted("GPU {} on {}", mean.index.value_or(0), printable(gpu.node, 20)),
                 mean.name.empty() ? "" : " (" + printable(mean.name, 44) + ")", style) +
         identity_lines(mean) + table.text();
}

}  // namespace

std::vector<std::pair<std::string, std::string>> meter_facts(const JobSummary& summary) {
  std::vector<std::pair<std::string, std::string>> facts;
  const auto add = [&](const char* label, std::string text) {
    if (!text.empty()) facts.emplace_back(label, std::move(text));
  };
  if (const EnergySummary& energy = summary.energy; energy.joules) {
    add("Energy", format_energy(*energy.joules) + (energy.is_estimate ? ", estimated from " : ", ") +
                      printable(energy.scope) + " (" + printable(energy.source) + ")");
  }
  add("Processor", counters_text(summary.hardware.meters, summary.nodes.size() > 1));
  add("Traffic", traffic_text(summary.hardware.totals));
  return facts;
}

std::string gpu_table(const JobSummary& summary, TextStyle style) {
  const std::vector<GpuIndexSummary>& rows = summary.hardware.gpus_by_index;
  if (rows.empty()) return "";
  std::string text = section("GPUs", summary.nodes.size() > 1 ? " (each index over all nodes)" : "", style) +
                     formatted("  {:>3}{:>17}{:>17}{:>17}{:>17}\n  GPU", "", "UTILIZATION %", "MEMORY %",
                               "TEMPERATURE C", "POWER W");
  for (int column = 0; column < 4; ++column) text += formatted("{:>11}{:>6}", "MAX", "MEAN");
  text += "\n";
  const std::size_t shown = std::min(rows.size(), most_gpus_shown);
  for (const GpuIndexSummary& row : std::span(rows).first(shown)) {
    text += formatted("  {:>3}", row.index.value_or(0));
    for (const MeanAndMax& figures :
         {row.utilization_percent, row.memory_percent, row.temperature_c, row.power_w})
      text += formatted("{:>11}{:>6}", whole(figures.maximum), whole(figures.mean));
    text += "\n";
  }
  return text +
         (shown < rows.size() ? formatted("  {} more are in --format json.\n", rows.size() - shown) : "");
}

std::string gpus_text(const JobSummary& summary, TextStyle style) {
  const std::vector<GpuSummary>& gpus = summary.hardware.gpus;
  if (gpus.empty())
    return "\n" + wrapped("", "No GPU of this job was recorded. 'jobcard doctor' says what can be read.");
  std::vector<const GpuSummary*> shown;
  shown.reserve(gpus.size());
  for (const GpuSummary& gpu : gpus) shown.push_back(&gpu);
  std::string text;
  if (shown.size() > most_gpus_shown) {
    std::ranges::stable_sort(shown, [](const GpuSummary* left, const GpuSummary* right) {
      return left->figures.mean.utilization_millipercent < right->figures.mean.utilization_millipercent;
    });
    shown.erase(shown.begin() + 2, shown.end() - 2);
    text =
        "\n" +
        wrapped("", formatted(
                        "These are the two least and the two most busy of {} GPUs. All are in --format json.",
                        gpus.size()));
  }
  for (const GpuSummary* gpu : shown) text += device_text(*gpu, style);
  return text;
}

}  // namespace jobcard
