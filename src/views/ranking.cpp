#include "views/ranking.hpp"

#include "analysis/amounts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "model/time_text.hpp"
#include "views/terminal.hpp"
#include "views/tree_writer.hpp"

namespace jobcard {
namespace {

constexpr double joules_per_kwh = 3.6e6;

std::string amount(Figure value) { return value ? formatted("{:.2f}", *value) : "---"; }

std::string csv_line(TreeWriter::Shape shape, const RankedRow& row, const std::string& kind) {
  TreeWriter out(shape);
  out.put(kind, row.name);
  out.put("jobs", row.jobs);
  out.put("core_hours", row.core_hours);
  out.put("unused_core_hours", row.unused_core_hours);
  out.put("unknown_core_hours", row.unknown_core_hours);
  out.put("gpu_hours", row.gpu_hours);
  out.put("unused_gpu_hours", row.unused_gpu_hours);
  out.put("unknown_gpu_hours", row.unknown_gpu_hours);
  out.put("energy_joules", row.energy_joules);
  out.put("inexact_joules", row.inexact_joules);
  out.put("jobs_without_energy", row.jobs_without_energy);
  return out.finish();
}

}  // namespace

std::string ranking_text(const std::vector<RankedRow>& rows, const std::string& kind,
                         std::int64_t since_unix_us, Reading until_unix_us) {
  constexpr const char* pattern = "%Y-%m-%d %H:%M";
  const std::string period = "from " + format_time(since_unix_us, pattern) + " to " +
                             (until_unix_us ? format_time(*until_unix_us, pattern) : "now");
  if (rows.empty()) return "No jobs ended " + period + ".\n";
  TextTable table({"<" + upper_case(kind), "JOBS", "CORE-H", "UNUSED", "UNKNOWN", "GPU-H", "UNUSED",
                   "UNKNOWN", "ENERGY(kWh)", "INEXACT", "<UNKNOWN"});
  for (const RankedRow& row : rows) {
    table.add_row({row.name.empty() ? "---" : printable(row.name), format_number(as_figure(row.jobs)),
                   amount(row.core_hours), amount(row.unused_core_hours), amount(row.unknown_core_hours),
                   amount(row.gpu_hours), amount(row.unused_gpu_hours), amount(row.unknown_gpu_hours),
                   amount(ratio(row.energy_joules, joules_per_kwh)),
                   amount(ratio(row.inexact_joules, joules_per_kwh)),
                   format_quantity(as_figure(row.jobs_without_energy), "job", "jobs")});
  }
  return "Jobs that ended " + period + "\n" + table.lines();
}

std::string ranking_csv(const std::vector<RankedRow>& rows, const std::string& kind) {
  std::string text = csv_line(TreeWriter::Shape::csv_header, {}, kind);
  for (const RankedRow& row : rows) text += csv_line(TreeWriter::Shape::csv_row, row, kind);
  return text;
}

}  // namespace jobcard
