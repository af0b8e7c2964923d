#include "views/card.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/printable.hpp"
#include "views/amounts.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_sparkline_cells = 16;
constexpr std::size_t sparkline_column = page_columns - most_sparkline_cells;

struct Sparklines {
  std::vector<Figure> busy_cpus;
  std::vector<Figure> memory_bytes;
};

/// Cells of equal length: the mean of busy CPUs and the peak of memory in each.
Sparklines resample(const JobSummary& summary) {
  const auto& stretches = summary.timeline;
  if (stretches.size() < 3) return {};
  const std::size_t cells = most_sparkline_cells;
  const double cell_s =
      std::max(summary.job.elapsed_s.value_or(0), stretches.back().end_s) / static_cast<double>(cells);
  Sparklines lines{std::vector<Figure>(cells), std::vector<Figure>(cells)};
  for (std::size_t cell = 0; cell < cells; ++cell) {
    const double from_s = static_cast<double>(cell) * cell_s;
    double begin_s = 0;
    double covered_s = 0;
    double cpu_s = 0;
    for (const JobSummary::Stretch& stretch : stretches) {
      const double overlap_s = std::min(stretch.end_s, from_s + cell_s) - std::max(begin_s, from_s);
      begin_s = stretch.end_s;
      if (overlap_s <= 0) continue;
      lines.memory_bytes[cell] = std::max(lines.memory_bytes[cell], as_figure(stretch.memory_peak_bytes));
      if (!stretch.busy_cpus) continue;
      covered_s += overlap_s;
      cpu_s += *stretch.busy_cpus * overlap_s;
    }
    if (covered_s > 0) lines.busy_cpus[cell] = cpu_s / covered_s;
  }
  return lines;
}

std::string label(std::string_view name) { return fmt::format("  {:<11}", name); }

std::string meter(Figure percent, TextStyle style) {
  return fmt::format("{} {:>4}  ", bar(percent, style), format_percent(percent));
}

std::string with_sparkline(std::string line, const std::string& spark) {
  const std::size_t used = columns_of(line);
  if (used < sparkline_column) line += std::string(sparkline_column - used, ' ') + spark;
  return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
}

std::string heading(const JobSummary& summary, TextStyle style) {
  const RunRecord& run = summary.measured.run;
  const std::string dot = style == TextStyle::rich ? " · " : " | ";
  std::string outcome = summary.job.state;
  if (run.exit_code > Reading(0)) outcome += fmt::format(" (exit {})", *run.exit_code);
  if (summary.job.elapsed_s) {
    if (summary.job.state == "COMPLETED") {
      outcome += " in ";
    } else {
      outcome += summary.job.state == "RUNNING" ? " for " : " after ";
    }
    outcome += format_duration(summary.job.elapsed_s);
  }
  std::string title = "Job " + (run.id.empty() ? "of unknown id" : printable(run.id, 24)) + dot;
  const std::size_t room = page_columns - std::min(columns_of(title + dot + outcome), page_columns - 4);
  if (!summary.job.name.empty()) title += printable(summary.job.name, room) + dot;
  std::string text = bold(title + outcome, style) + "\n";
  if (!run.start_unix_us) return text;

  constexpr const char* date_and_time = "%Y-%m-%d %H:%M:%S";
  const std::string start = format_time(*run.start_unix_us, date_and_time);
  text += start;
  if (run.end_us) {
    const std::string end = format_time(*run.start_unix_us + *run.end_us, date_and_time);
    constexpr std::size_t date_length = 11;
    text += " to " + (end.compare(0, date_length, start, 0, date_length) == 0
                          ? end.substr(std::min(date_length, end.size()))
                          : end);
  }
  return text + " on " + printable(run.node, 32) + "\n";
}

std::string cpu_lines(const JobSummary& summary, const Sparklines& lines, TextStyle style) {
  const JobSummary::Cpu& cpu = summary.cpu;
  const Reading requested = summary.measured.run.requested_cpus;
  const Figure percent = requested ? summary.efficiency.cpu_percent : cpu.available_percent;
  if (!percent) return label("CPU busy") + "unknown: no sample was recorded\n";
  const Figure cpus = as_figure(requested ? requested : cpu.available);
  std::string text =
      with_sparkline(label("CPU busy") + meter(percent, style) + "of " +
                         format_quantity(cpus, "CPU", "CPUs") + (requested ? "" : " available"),
                     sparkline(lines.busy_cpus, *cpus, style));
  if (cpu.core_percent) {
    text += label("Per core") + meter(cpu.core_percent, style) + "of " +
            format_quantity(cpu.cores, "core", "cores") + " (SMT)\n";
  }
  return text;
}

std::string memory_line(const JobSummary& summary, const Sparklines& lines, TextStyle style) {
  const Figure peak = as_figure(summary.measured.job.memory_peak_bytes);
  if (!peak)
    return label("Memory") +
           (summary.cpu.used_s ? "unknown: too brief to sample\n" : "unknown: no sample was recorded\n");
  const Figure requested = as_figure(summary.measured.run.requested_memory_bytes);
  const std::string amount = requested ? meter(summary.efficiency.memory_percent, style) +
                                             format_bytes(peak) + " of " + format_bytes(requested)
                                       : format_bytes(peak) + " at its peak";
  return with_sparkline(label("Memory") + amount,
                        sparkline(lines.memory_bytes, std::max(peak, requested).value_or(1), style));
}

std::string fact_lines(const JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  const RunRecord& run = summary.measured.run;
  std::string text;
  if (summary.cpu.used_s) {
    std::string times =
        fmt::format("{}: {} user, {} system", format_duration(summary.cpu.used_s),
                    format_duration(as_seconds(job.user_us)), format_duration(as_seconds(job.system_us)));
    if (job.wait_us) times += "; " + format_duration(as_seconds(job.wait_us)) + " waiting for a CPU";
    text += wrapped(label("CPU time"), times);
  }
  if (const Reading cache = summary.measured.job_levels.maximum.cache_bytes) {
    text += wrapped(label("Page cache"), format_bytes(as_figure(cache)) + " more, which the kernel can drop");
  }
  if (job.read_bytes) {
    text += wrapped(label("I/O"), format_bytes(as_figure(job.read_bytes)) + " read, " +
                                      format_bytes(as_figure(job.written_bytes)) + " written");
  }
  std::string limits;
  if (run.memory_limit_bytes) limits = format_bytes(as_figure(run.memory_limit_bytes)) + " of memory";
  if (run.cpu_quota_millicpus) {
    limits += (limits.empty() ? "" : "; ") +
              format_quantity(static_cast<double>(*run.cpu_quota_millicpus) / 1000, "CPU", "CPUs");
    if (job.throttled_us) limits += ", throttled for " + format_duration(as_seconds(job.throttled_us));
  }
  if (!limits.empty()) text += wrapped(label("Limits"), limits);
  if (job.processes_seen > Reading(0)) {
    const std::string ranks =
        summary.job.ranks ? format_quantity(as_figure(summary.job.ranks), "rank", "ranks") + ", " : "";
    text += wrapped(label("Sampled"),
                    ranks + format_quantity(as_figure(job.processes_seen), "process", "processes") + ", " +
                        format_quantity(as_figure(job.threads_seen), "thread", "threads"));
  }
  return text;
}

std::string notes(const JobSummary& summary) {
  const RunRecord& run = summary.measured.run;
  std::string text;
  std::string reasons;
  for (const std::string& reason : summary.job.partial_because)
    reasons += (reasons.empty() ? "" : "; ") + reason;
  if (!reasons.empty()) text += wrapped("", "This card is partial: " + reasons + ".");
  if (summary.oom_kills > Reading(0)) {
    const std::string bound = run.memory_limit_bytes
                                  ? "the limit of " + format_bytes(as_figure(run.memory_limit_bytes))
                                  : "the node had free";
    text += wrapped("", "The kernel killed " +
                            format_quantity(as_figure(summary.oom_kills), "process", "processes") +
                            " for memory: the job needed more than " + bound + ".");
  }
  if (summary.measured.job.peak_method ==
      static_cast<std::int64_t>(PeakMethod::sampled_with_tmpfs_estimate)) {
    text += wrapped("", "Memory includes an estimate of the files that the job wrote to tmpfs.");
  }
  if (run.processes_left > Reading(0) && run.wrappers_lost == 0) {
    text += wrapped("", format_quantity(as_figure(run.processes_left), "process", "processes") +
                            " outlived the command; later use is not counted.");
  }
  return text.empty() ? text : "\n" + text;
}

std::string own_cost(const JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  if (!job.own_cpu_us) return "";
  const std::string share = summary.own_cpu_percent && *summary.own_cpu_percent < 10
                                ? fmt::format(" ({:.2f}% of the job's)", *summary.own_cpu_percent)
                                : "";
  return "\n" + wrapped("", fmt::format("jobcard used {} of CPU time{} and {}.",
                                        format_duration(as_seconds(job.own_cpu_us)), share,
                                        format_bytes(as_figure(job.own_memory_bytes))));
}

}  // namespace

std::string card_text(const JobSummary& summary, TextStyle style) {
  const Sparklines lines = resample(summary);
  std::string text =
      heading(summary, style) + "\n" + cpu_lines(summary, lines, style) + memory_line(summary, lines, style);
  if (summary.efficiency.time_percent) {
    text += label("Time") + meter(summary.efficiency.time_percent, style) + "of " +
            format_duration(as_seconds(summary.measured.run.requested_time_us)) + "\n";
  }
  return text + fact_lines(summary) + notes(summary) + own_cost(summary);
}

}  // namespace jobcard
