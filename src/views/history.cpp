#include "views/history.hpp"

#include <fmt/format.h>

#include "analysis/accounted_use.hpp"
#include "analysis/amounts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "model/time_text.hpp"
#include "views/data.hpp"

namespace jobcard {
namespace {

constexpr const char* row_layout =
    "{:<14} {} {:<14} {:>7} {:>7} {:>12} {:>11} {:>5} {:>4} {:>3} {:>5} {:<5} {:>6} {:>6} {:>7} {:>7} {}\n";
constexpr std::size_t name_columns = 16;

std::string padded(std::string_view name) {
  const std::string text = printable(name, name_columns);
  return text + std::string(name_columns - columns_of(text), ' ');
}

std::string number(Reading value) { return value ? std::to_string(*value) : "-"; }

std::string short_size(Reading bytes) {
  if (!bytes) return "-";
  const double mib = static_cast<double>(*bytes) / mebibyte;
  return mib < 9999.5 ? formatted("{:.0f}M", mib) : formatted("{:.0f}G", mib / 1024);
}

std::string short_state(const std::string& state) {
  return state.starts_with("OUT_OF_ME") ? "OOM" : printable(state.substr(0, 4));
}

void add_row(std::string& text, const std::string& id, const AccountingRow& row,
             const JobSummary::Member& figures, const std::string& unused) {
  const JobSummary::Efficiency& efficiency = figures.efficiency;
  fmt::format_to(std::back_inserter(text), row_layout, id, padded(row.name),
                 row.start_unix_s ? format_time(*row.start_unix_s * second_us, "%m-%d %H:%M:%S") : "-",
                 row.step().empty() ? short_size(allocated_memory_bytes(row)) : "",
                 short_size(row.max_rss_bytes), clock_time(figures.cpu_s, true),
                 clock_time(as_seconds(row.elapsed_us), false), number(row.tasks), number(row.cpus),
                 number(row.nodes),
                 row.exit_code ? formatted("{}:{}", *row.exit_code, row.signal.value_or(0)) : "-",
                 short_state(row.state), format_percent(efficiency.cpu_percent),
                 format_percent(efficiency.memory_percent),
                 row.step().empty() ? format_percent(efficiency.time_percent) : "", unused,
                 row.node_list.empty() ? "-" : printable(row.node_list));
}

}  // namespace

std::string clock_time(Figure seconds, bool fine) {
  if (!seconds) return "-";
  const std::int64_t ms = std::llround(*seconds * 1000);
  const std::int64_t whole_s = ms / 1000;
  if (fine && whole_s < 3600) return formatted("{:02}:{:02}.{:03}", whole_s / 60, whole_s % 60, ms % 1000);
  const std::string days = whole_s >= 86400 ? std::to_string(whole_s / 86400) + "-" : "";
  return formatted("{}{:02}:{:02}:{:02}", days, whole_s / 3600 % 24, whole_s / 60 % 60, whole_s % 60);
}

void HistoryView::add(std::string& text, const AccountedJob& accounted, const JobSummary& summary) {
  add_known(unused_core_hours_, summary.cpu.unused_core_hours);
  const Diagnosis diagnosis = format_ == Format::text ? Diagnosis() : diagnose(summary, policy_);
  if (format_ == Format::json)
    text.append(jobs_ == 0 ? "[\n" : ",\n").append(summary_json_line(summary, diagnosis));
  if (format_ == Format::csv)
    text += (jobs_ == 0 ? summary_csv_header() : "") + summary_csv_row(summary, diagnosis);
  if (format_ == Format::text) add_text(text, accounted, summary);
  ++jobs_;
}

void HistoryView::add_text(std::string& text, const AccountedJob& accounted,
                           const JobSummary& summary) const {
  if (jobs_ == 0) {
    text += formatted(row_layout, "JobID", padded("JobName"), "Start", "ReqMem", "MaxRSS", "TotalCPUTime",
                      "WallTime", "Tasks", "CPU", "Ns", "Exit", "State", "CPUEff", "MemEff", "TimeEff",
                      "Unused", "Nodes");
  }
  const Figure unused = summary.cpu.unused_core_hours;
  add_row(text, printable(accounted.job.id), accounted.job, as_member(summary),
          unused ? formatted("{:.1f}", *unused) : "-");
  auto figures = summary.steps.begin();
  for (const AccountingRow& step : accounted.steps) {
    if (!is_own_step(step))
      add_row(text, (style_ == TextStyle::rich ? "  └─ " : "  `- ") + printable(step.step()), step,
              *figures++, "");
  }
}

void HistoryView::finish(std::string& text) const {
  if (format_ == Format::json) text += jobs_ == 0 ? "[]\n" : "\n]\n";
  if (format_ == Format::csv && jobs_ == 0) text += summary_csv_header();
  if (format_ != Format::text) return;
  if (jobs_ == 0) {
    text += "No jobs.\n";
    return;
  }
  text += "\n" + format_quantity(static_cast<double>(jobs_), "job", "jobs");
  text += unused_core_hours_ ? formatted(" left {:.1f} core-hours unused.\n", *unused_core_hours_) : ".\n";
}

}  // namespace jobcard
