#include "views/card.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/amounts.hpp"
#include "analysis/ending.hpp"
#include "model/printable.hpp"
#include "scheduler/squeue.hpp"
#include "views/findings.hpp"
#include "views/hardware.hpp"
#include "views/members.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_sparkline_cells = 16;
constexpr std::size_t sparkline_column = page_columns - most_sparkline_cells;

struct Sparklines {
  std::vector<Figure> busy_cpus;
  std::vector<Figure> memory_bytes;
  std::vector<Figure> mpi_percent;
  std::vector<Figure> gpu_percent;
};

/// Cells of equal length: the mean of busy CPUs and GPUs and of MPI's share, and the peak of memory in each.
Sparklines resample(const JobSummary& summary) {
  const auto& stretches = summary.timeline;
  if (stretches.size() < 3) return {};
  const double cell_s = std::max(summary.job.elapsed_s.value_or(0), stretches.back().end_s) /
                        static_cast<double>(most_sparkline_cells);
  struct Mean {
    Figure sum;
    double covered_s = 0;

    void add(Figure value, double length_s) {
      add_known(sum, product(value, length_s));
      covered_s += value ? length_s : 0;
    }
  };
  Sparklines lines;
  for (std::size_t cell = 0; cell < most_sparkline_cells; ++cell) {
    const double from_s = static_cast<double>(cell) * cell_s;
    double begin_s = 0;
    Mean cpus;
    Mean mpi;
    Mean gpus;
    Figure memory_bytes;
    for (const JobSummary::Stretch& stretch : stretches) {
      const double overlap_s = std::min(stretch.end_s, from_s + cell_s) - std::max(begin_s, from_s);
      begin_s = stretch.end_s;
      if (overlap_s <= 0) continue;
      memory_bytes = std::max(memory_bytes, as_figure(stretch.memory_peak_bytes));
      cpus.add(stretch.busy_cpus, overlap_s);
      mpi.add(stretch.mpi_percent, overlap_s);
      gpus.add(stretch.gpu_percent, overlap_s);
    }
    lines.busy_cpus.push_back(ratio(cpus.sum, cpus.covered_s));
    lines.memory_bytes.push_back(memory_bytes);
    lines.mpi_percent.push_back(ratio(mpi.sum, mpi.covered_s));
    // Rounded, or a steady load on the edge between two heights would flicker.
    const Figure gpu_percent = ratio(gpus.sum, gpus.covered_s);
    lines.gpu_percent.push_back(gpu_percent ? Figure(std::round(*gpu_percent)) : std::nullopt);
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

std::string place_of(const JobSummary::Job& job) {
  if (job.nodes == 1 && !job.node_list.empty()) return " on " + printable(job.node_list, 32);
  if (!job.nodes) return "";
  return " on " + format_quantity(as_figure(job.nodes), "node", "nodes") +
         (job.cluster.empty() ? "" : " of " + printable(job.cluster, 20));
}

std::string heading(const JobSummary& summary, TextStyle style) {
  const JobSummary::Job& job = summary.job;
  const std::string dot = style == TextStyle::rich ? " · " : " | ";
  std::string outcome = printable(job.state, 16);
  if (job.exit_code > Reading(0)) outcome += fmt::format(" (exit {})", *job.exit_code);
  if (job.elapsed_s && !summary.family) {
    const char* const unless_completed = is_unfinished(job.state) ? " for " : " after ";
    outcome += (job.state == "COMPLETED" ? " in " : unless_completed) + format_duration(job.elapsed_s);
  }
  std::string title = "Job " + (job.id.empty() ? "of unknown id" : printable(job.id, 24)) + dot;
  const std::size_t room = page_columns - std::min(columns_of(title + dot + outcome), page_columns - 4);
  const std::string name = job.mark.empty() ? job.name : "mark " + job.mark;
  if (!name.empty()) title += printable(name, room) + dot;
  std::string text = bold(title + outcome, style) + "\n";
  if (!job.start_unix_us) return text;

  constexpr const char* date_and_time = "%Y-%m-%d %H:%M:%S";
  const std::string start = format_time(*job.start_unix_us, date_and_time);
  if (summary.family) return text + "From " + start + "\n";
  text += start;
  if (job.elapsed_s && !is_unfinished(job.state) && job.mark.empty()) {
    const std::string end =
        format_time(job.end_unix_s ? *job.end_unix_s * second_us
                                   : *job.start_unix_us + std::llround(*job.elapsed_s * 1e6),
                    date_and_time);
    constexpr std::size_t date_length = 11;
    text += " to " + (end.compare(0, date_length, start, 0, date_length) == 0
                          ? end.substr(std::min(date_length, end.size()))
                          : end);
  }
  return text + place_of(job) + "\n";
}

std::string cpu_lines(const JobSummary& summary, const Sparklines& lines, TextStyle style) {
  const JobSummary::Cpu& cpu = summary.cpu;
  const Reading requested = summary.requested.cpus;
  const Figure percent = requested ? summary.efficiency.cpu_percent : cpu.available_percent;
  if (!percent) return wrapped(label("CPU busy"), "unknown: " + cpu.unknown_because);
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

std::string recorded_gpu_lines(const JobSummary& summary, const Sparklines& lines, TextStyle style) {
  const HardwareSummary& hardware = summary.hardware;
  const std::string gpus = format_quantity(static_cast<double>(hardware.gpus.size()), "GPU", "GPUs");
  const Figure percent = summary.efficiency.gpu_percent;
  if (!percent)
    return wrapped(label("GPU busy"), "unknown for its " + gpus + ": the driver gave no figure in time");
  std::string text = with_sparkline(label("GPU busy") + meter(percent, style) + "of " + gpus,
                                    sparkline(lines.gpu_percent, 100, style));
  if (hardware.multiprocessor_percent)
    text += label("SMs busy") + meter(hardware.multiprocessor_percent, style) + "of their multiprocessors\n";
  return text;
}

std::string gpu_lines(const JobSummary& summary, const Sparklines& lines, TextStyle style) {
  if (!summary.hardware.gpus.empty()) return recorded_gpu_lines(summary, lines, style);
  const Figure percent = summary.efficiency.gpu_percent;
  const std::string gpus = summary.requested.gpus > Reading(0)
                               ? format_quantity(as_figure(summary.requested.gpus), "GPU", "GPUs")
                               : "its GPUs";
  if (!percent)
    return summary.requested.gpus > Reading(0)
               ? label("GPU busy") + "unknown: " + (summary.nodes.empty() ? "Slurm has" : "there are") +
                     " no figures for the " + gpus + "\n"
               : "";
  std::string text =
      label("GPU busy") + meter(percent, style) + "of " + gpus + ", from " + summary.gpu.source + "\n";
  if (summary.gpu.memory_peak_bytes)
    text += label("GPU memory") + format_bytes(as_figure(summary.gpu.memory_peak_bytes)) + " at its peak\n";
  return text;
}

std::string memory_line(const JobSummary& summary, const Sparklines& lines, TextStyle style) {
  const Figure peak = as_figure(summary.memory.peak_bytes);
  if (!peak) return wrapped(label("Memory"), "unknown: " + summary.memory.unknown_because);
  const Figure requested = as_figure(summary.requested.memory_bytes);
  const bool several_nodes = summary.job.nodes > Reading(1);
  const std::string used = (summary.memory.at_least ? ">" : "") + format_bytes(peak);
  const std::string amount = requested ? meter(summary.efficiency.memory_percent, style) + used + " of " +
                                             format_bytes(requested) + (several_nodes ? " a node" : "")
                                       : used + (several_nodes ? " on the fullest node" : " at its peak");
  return with_sparkline(label("Memory") + amount,
                        sparkline(lines.memory_bytes, std::max(peak, requested).value_or(1), style));
}

std::string inside_lines(const JobSummary& summary, const Sparklines& lines, TextStyle style) {
  const MpiSummary& mpi = summary.mpi;
  std::string text;
  if (mpi.percent) {
    const std::string balance =
        mpi.ranks.size() > 1 && mpi.load_balance ? "; load balance " + format_share(mpi.load_balance) : "";
    text += with_sparkline(label("MPI") + meter(mpi.percent, style) + "of the run" + balance,
                           sparkline(lines.mpi_percent, 100, style));
  }
  if (!mpi.unknown_because.empty()) text += wrapped(label("MPI"), "not observed: " + mpi.unknown_because);
  if (const OpenMpSummary& openmp = summary.openmp; openmp.work_percent) {
    text += label("OpenMP") + meter(openmp.work_percent, style) + "work in parallel regions of " +
            (summary.openmp.most_threads > Reading(2) ? "up to " : "") +
            format_quantity(as_figure(openmp.most_threads), "thread", "threads") + "\n";
  }
  const auto longest = std::max_element(
      summary.regions.begin(), summary.regions.end(),
      [](const auto& left, const auto& right) { return left.own_percent < right.own_percent; });
  if (longest == summary.regions.end()) return text;
  return text + wrapped(label("Regions"),
                        fmt::format("{}; {} of their time is in '{}'", summary.regions.size(),
                                    format_percent(longest->own_percent), printable(longest->name, 32)));
}

std::string cpu_time_line(const JobSummary& summary) {
  const JobSummary::Cpu& cpu = summary.cpu;
  if (!cpu.used_s) return "";
  std::string text = format_duration(cpu.used_s);
  if (cpu.user_s)
    text += fmt::format(": {} user, {} system", format_duration(cpu.user_s), format_duration(cpu.system_s));
  if (cpu.unused_core_hours >= Figure(0.1))
    text += "; " + format_quantity(std::round(*cpu.unused_core_hours * 10) / 10, "core-hour", "core-hours") +
            " unused";
  return wrapped(label("CPU time"), text);
}

std::string sampled_line(const JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  if (summary.nodes.empty()) return "";
  std::string text;
  if (summary.job.nodes > Reading(1))
    text = fmt::format("{} of {} nodes, ", summary.nodes.size(), *summary.job.nodes);
  if (summary.job.ranks) text += format_quantity(as_figure(summary.job.ranks), "rank", "ranks") + ", ";
  if (!job.processes_seen) return "";
  text += format_quantity(as_figure(job.processes_seen), "process", "processes") + ", " +
          format_quantity(as_figure(job.threads_seen), "thread", "threads");
  if (job.wait_us) text += ", which waited " + format_duration(as_seconds(job.wait_us)) + " for a CPU";
  return wrapped(label("Sampled"), text);
}

std::string fact_lines(const JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  const RunRecord& run = summary.measured.run;
  std::string text = cpu_time_line(summary);
  for (const auto& [name, fact] : meter_facts(summary)) text += wrapped(label(name), fact);
  if (const Reading cache = summary.measured.job_levels.maximum.cache_bytes; cache >= Reading(mebibyte)) {
    text += wrapped(label("Page cache"), format_bytes(as_figure(cache)) + " more, which the kernel can drop");
  }
  if (job.read_bytes) {
    const std::string wait =
        job.storage_wait_us >= Reading(second_us)
            ? "; threads waited about " + format_duration(as_seconds(job.storage_wait_us))
            : "";
    text += wrapped(label("I/O"), format_bytes(as_figure(job.read_bytes)) + " read, " +
                                      format_bytes(as_figure(job.written_bytes)) + " written" + wait);
  }
  std::string limits;
  if (run.memory_limit_bytes && run.memory_limit_bytes != summary.requested.memory_bytes)
    limits = format_bytes(as_figure(run.memory_limit_bytes)) + " of memory";
  if (run.cpu_quota_millicpus) {
    limits += (limits.empty() ? "" : "; ") +
              format_quantity(static_cast<double>(*run.cpu_quota_millicpus) / 1000, "CPU", "CPUs");
    if (job.throttled_us) limits += ", throttled for " + format_duration(as_seconds(job.throttled_us));
  }
  if (!limits.empty()) text += wrapped(label("Limits"), limits);
  return text + sampled_line(summary);
}

std::string notes(const JobSummary& summary) {
  const RunRecord& run = summary.measured.run;
  std::string text;
  std::string reasons;
  for (const std::string& reason : summary.job.partial_because)
    reasons += (reasons.empty() ? "" : "; ") + reason;
  if (!reasons.empty()) text += wrapped("", "This card is partial: " + printable(reasons) + ".");
  if (!summary.job.reason.empty()) {
    const std::string_view words = explain_reason(summary.job.reason);
    text += wrapped("", fmt::format("It waits ({}){}{}.", printable(summary.job.reason),
                                    words.empty() ? "" : ": ", words));
  }
  if (summary.memory.oom_kills > Reading(0)) {
    const std::string bound = run.memory_limit_bytes
                                  ? "the limit of " + format_bytes(as_figure(run.memory_limit_bytes))
                                  : "the node had free";
    text += wrapped("", "The kernel killed " +
                            format_quantity(as_figure(summary.memory.oom_kills), "process", "processes") +
                            " for memory: the job needed more than " + bound + ".");
  }
  for (const std::string& note : summary.notes) text += wrapped("", printable(note));
  if (run.processes_left > Reading(0) && run.wrappers_lost == 0) {
    text += wrapped("", format_quantity(as_figure(run.processes_left), "process", "processes") +
                            " outlived the command; later use is not counted.");
  }
  return text.empty() ? text : "\n" + text;
}

std::string footer(const JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  if (summary.family) return "";
  if (summary.nodes.empty() && !summary.cpu.source.empty()) {
    const bool two = !summary.memory.source.empty() && summary.memory.source != summary.cpu.source;
    return "\nFigures from " + summary.cpu.source + (two ? " and " + summary.memory.source : "") + ".\n";
  }
  if (!job.own_cpu_us) return "";
  const std::string share = summary.own_cpu_percent && *summary.own_cpu_percent < 10
                                ? fmt::format(" ({:.2f}% of the job's)", *summary.own_cpu_percent)
                                : "";
  return "\n" + wrapped("", fmt::format("jobcard used {} of CPU time{} and {}{}.",
                                        format_duration(as_seconds(job.own_cpu_us)), share,
                                        format_bytes(as_figure(job.own_memory_bytes)),
                                        summary.nodes.size() > 1 ? " a node" : ""));
}

}  // namespace

std::string card_text(const JobSummary& summary, const Diagnosis& diagnosis, TextStyle style) {
  std::string text = heading(summary, style) + "\n";
  const std::string ending = notes(summary) + footer(summary) + findings_text(diagnosis, style) +
                             next_time_text(diagnosis.suggested, style);
  if (summary.family) return text + family_text(summary) + cpu_time_line(summary) + ending;
  const Sparklines lines = resample(summary);
  text += cpu_lines(summary, lines, style) + gpu_lines(summary, lines, style) +
          memory_line(summary, lines, style);
  if (summary.efficiency.time_percent) {
    text += label("Time") + meter(summary.efficiency.time_percent, style) + "of " +
            format_duration(summary.requested.time_s) + "\n";
  }
  return text + inside_lines(summary, lines, style) + fact_lines(summary) + gpu_table(summary, style) +
         members_text(summary) + ending;
}

std::string details_text(const JobSummary& summary, const Diagnosis& diagnosis, Details details,
                         TextStyle style) {
  return (details.findings ? more_findings_text(diagnosis, style) : "") +
         (details.nodes ? nodes_text(summary, style) : "") + (details.gpus ? gpus_text(summary, style) : "") +
         (details.mpi ? mpi_text(summary, style) : "") +
         (details.regions ? regions_text(summary, style) : "") +
         (details.threads ? threads_text(summary, style) : "");
}

}  // namespace jobcard
