#include "views/card_content.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/amounts.hpp"
#include "analysis/ending.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "model/time_text.hpp"
#include "scheduler/squeue.hpp"
#include "views/hardware.hpp"

namespace jobcard {
namespace {

using Lines = std::vector<CardLine>;

std::string place_of(const JobSummary::Job& job) {
  if (job.nodes == 1 && !job.node_list.empty()) return " on " + printable(job.node_list, 32);
  if (!job.nodes) return "";
  return " on " + format_quantity(as_figure(job.nodes), "node", "nodes") +
         (job.cluster.empty() ? "" : " of " + printable(job.cluster, 20));
}

std::string time_of(const JobSummary& summary) {
  const JobSummary::Job& job = summary.job;
  if (!job.start_unix_us) return "";
  constexpr const char* date_and_time = "%Y-%m-%d %H:%M:%S";
  const std::string start = format_time(*job.start_unix_us, date_and_time);
  if (summary.family) return "From " + start;
  if (!job.elapsed_s || is_unfinished(job.state) || !job.mark.empty()) return start + place_of(job);
  const std::string end = format_time(
      job.end_unix_s ? *job.end_unix_s * second_us : *job.start_unix_us + std::llround(*job.elapsed_s * 1e6),
      date_and_time);
  constexpr std::size_t date_length = 11;
  const bool same_day = end.compare(0, date_length, start, 0, date_length) == 0;
  return start + " to " + (same_day ? end.substr(std::min(date_length, end.size())) : end) + place_of(job);
}

void add_cpus(Lines& lines, const JobSummary& summary) {
  const JobSummary::Cpu& cpu = summary.cpu;
  const Reading requested = summary.requested.cpus;
  const Figure percent = requested ? summary.efficiency.cpu_percent : cpu.available_percent;
  if (!percent) return lines.push_back({"CPU busy", "unknown: " + cpu.unknown_because});
  const Figure cpus = as_figure(requested ? requested : cpu.available);
  lines.push_back({"CPU busy", "of " + format_quantity(cpus, "CPU", "CPUs") + (requested ? "" : " available"),
                   percent, OverTime::cpus, *cpus});
  if (cpu.core_percent)
    lines.push_back(
        {"Per core", "of " + format_quantity(cpu.cores, "core", "cores") + " (SMT)", cpu.core_percent});
}

void add_recorded_gpus(Lines& lines, const JobSummary& summary) {
  const HardwareSummary& hardware = summary.hardware;
  const std::string gpus = format_quantity(static_cast<double>(hardware.gpus.size()), "GPU", "GPUs");
  const Figure percent = summary.efficiency.gpu_percent;
  if (!percent)
    return lines.push_back({"GPU busy", "unknown for its " + gpus + ": the driver gave no figure in time"});
  lines.push_back({"GPU busy", "of " + gpus, percent, OverTime::gpus});
  if (hardware.multiprocessor_percent)
    lines.push_back({"SMs busy", "of their multiprocessors", hardware.multiprocessor_percent});
}

void add_gpus(Lines& lines, const JobSummary& summary) {
  if (!summary.hardware.gpus.empty()) return add_recorded_gpus(lines, summary);
  const bool requested = summary.requested.gpus > Reading(0);
  const std::string gpus =
      requested ? format_quantity(as_figure(summary.requested.gpus), "GPU", "GPUs") : "its GPUs";
  if (const Figure percent = summary.efficiency.gpu_percent) {
    lines.push_back({"GPU busy", "of " + gpus + ", from " + summary.gpu.source, percent});
    if (summary.gpu.memory_peak_bytes)
      lines.push_back(
          {"GPU memory", format_bytes(as_figure(summary.gpu.memory_peak_bytes)) + " at its peak"});
  } else if (requested) {
    lines.push_back({"GPU busy", formatted("unknown: {} no figures for the {}",
                                           summary.nodes.empty() ? "Slurm has" : "there are", gpus)});
  }
}

CardLine memory_line(const JobSummary& summary) {
  const Figure peak = as_figure(summary.memory.peak_bytes);
  if (!peak) return {"Memory", "unknown: " + summary.memory.unknown_because};
  const Figure requested = as_figure(summary.requested.memory_bytes);
  const bool several_nodes = summary.job.nodes > Reading(1);
  const std::string used = (summary.memory.at_least ? ">" : "") + format_bytes(peak);
  if (!requested)
    return {"Memory",
            used + (several_nodes ? " on the fullest node" : " at its peak"),
            {},
            OverTime::memory,
            *peak};
  return {"Memory", used + " of " + format_bytes(requested) + (several_nodes ? " a node" : ""),
          summary.efficiency.memory_percent, OverTime::memory, std::max(*peak, *requested)};
}

void add_insides(Lines& lines, const JobSummary& summary) {
  const MpiSummary& mpi = summary.mpi;
  if (mpi.percent) {
    const std::string balance =
        mpi.ranks.size() > 1 && mpi.load_balance ? "; load balance " + format_share(mpi.load_balance) : "";
    lines.push_back({"MPI", "of the run" + balance, mpi.percent, OverTime::mpi});
  }
  if (!mpi.unknown_because.empty()) lines.push_back({"MPI", "not observed: " + mpi.unknown_because});
  if (const OpenMpSummary& openmp = summary.openmp; openmp.work_percent) {
    lines.push_back(
        {"OpenMP",
         formatted("work in parallel regions of {}{}", openmp.most_threads > Reading(2) ? "up to " : "",
                   format_quantity(as_figure(openmp.most_threads), "thread", "threads")),
         openmp.work_percent});
  }
  const auto longest = std::ranges::max_element(summary.regions, [](const auto& left, const auto& right) {
    return left.own_percent < right.own_percent;
  });
  if (longest == summary.regions.end()) return;
  lines.push_back({"Regions", formatted("{}; {} of their time is in '{}'", summary.regions.size(),
                                        format_percent(longest->own_percent), printable(longest->name, 32))});
}

void add_cpu_time(Lines& lines, const JobSummary::Cpu& cpu) {
  if (!cpu.used_s) return;
  std::string text = format_duration(cpu.used_s);
  if (cpu.user_s)
    text += formatted(": {} user, {} system", format_duration(cpu.user_s), format_duration(cpu.system_s));
  if (cpu.unused_core_hours >= Figure(0.1))
    text += "; " + format_quantity(std::round(*cpu.unused_core_hours * 10) / 10, "core-hour", "core-hours") +
            " unused";
  lines.push_back({"CPU time", text});
}

void add_sampled(Lines& lines, const JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  if (summary.nodes.empty() || !job.processes_seen) return;
  std::string text;
  if (summary.job.nodes > Reading(1))
    text = formatted("{} of {} nodes, ", summary.nodes.size(), *summary.job.nodes);
  if (summary.job.ranks) text += format_quantity(as_figure(summary.job.ranks), "rank", "ranks") + ", ";
  text += format_quantity(as_figure(job.processes_seen), "process", "processes") + ", " +
          format_quantity(as_figure(job.threads_seen), "thread", "threads");
  if (job.wait_us) text += ", which waited " + format_duration(as_seconds(job.wait_us)) + " for a CPU";
  lines.push_back({"Sampled", text});
}

void add_facts(Lines& lines, const JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  const RunRecord& run = summary.measured.run;
  for (const auto& [name, fact] : meter_facts(summary)) lines.push_back({name, fact});
  if (const Reading cache = summary.measured.job_levels.maximum.cache_bytes; cache >= Reading(mebibyte))
    lines.push_back({"Page cache", format_bytes(as_figure(cache)) + " more, which the kernel can drop"});
  if (job.read_bytes) {
    const std::string wait =
        job.storage_wait_us >= Reading(second_us)
            ? "; threads waited about " + format_duration(as_seconds(job.storage_wait_us))
            : "";
    lines.push_back({"I/O", format_bytes(as_figure(job.read_bytes)) + " read, " +
                                format_bytes(as_figure(job.written_bytes)) + " written" + wait});
  }
  std::string limits;
  if (run.memory_limit_bytes && run.memory_limit_bytes != summary.requested.memory_bytes)
    limits = format_bytes(as_figure(run.memory_limit_bytes)) + " of memory";
  if (run.cpu_quota_millicpus) {
    limits += (limits.empty() ? "" : "; ") +
              format_quantity(static_cast<double>(*run.cpu_quota_millicpus) / 1000, "CPU", "CPUs");
    if (job.throttled_us) limits += ", throttled for " + format_duration(as_seconds(job.throttled_us));
  }
  if (!limits.empty()) lines.push_back({"Limits", limits});
}

}  // namespace

CardHeading card_heading(const JobSummary& summary) {
  const JobSummary::Job& job = summary.job;
  std::string outcome = printable(job.state, 16);
  if (job.exit_code > Reading(0)) outcome += formatted(" (exit {})", *job.exit_code);
  if (job.elapsed_s && !summary.family) {
    const char* const unless_completed = is_unfinished(job.state) ? " for " : " after ";
    outcome += (job.state == "COMPLETED" ? " in " : unless_completed) + format_duration(job.elapsed_s);
  }
  return {"Job " + (job.id.empty() ? "of unknown id" : printable(job.id, 24)),
          printable(job.mark.empty() ? job.name : "mark " + job.mark), outcome, time_of(summary)};
}

std::vector<CardLine> card_lines(const JobSummary& summary) {
  Lines lines;
  if (!summary.family) {
    add_cpus(lines, summary);
    add_gpus(lines, summary);
    lines.push_back(memory_line(summary));
    if (summary.efficiency.time_percent)
      lines.push_back(
          {"Time", "of " + format_duration(summary.requested.time_s), summary.efficiency.time_percent});
    add_insides(lines, summary);
  }
  add_cpu_time(lines, summary.cpu);
  if (!summary.family) add_facts(lines, summary);
  add_sampled(lines, summary);
  return lines;
}

std::vector<std::string> card_notes(const JobSummary& summary) {
  const RunRecord& run = summary.measured.run;
  std::vector<std::string> notes;
  std::string reasons;
  for (const std::string& reason : summary.job.partial_because)
    reasons += (reasons.empty() ? "" : "; ") + reason;
  if (!reasons.empty()) notes.push_back("This card is partial: " + printable(reasons) + ".");
  if (!summary.job.reason.empty()) {
    const std::string_view words = explain_reason(summary.job.reason);
    notes.push_back(
        formatted("It waits ({}){}{}.", printable(summary.job.reason), words.empty() ? "" : ": ", words));
  }
  if (summary.memory.oom_kills > Reading(0)) {
    const std::string bound = run.memory_limit_bytes
                                  ? "the limit of " + format_bytes(as_figure(run.memory_limit_bytes))
                                  : "the node had free";
    notes.push_back("The kernel killed " +
                    format_quantity(as_figure(summary.memory.oom_kills), "process", "processes") +
                    " for memory: the job needed more than " + bound + ".");
  }
  for (const std::string& note : summary.notes) notes.push_back(printable(note));
  if (run.processes_left > Reading(0) && run.wrappers_lost == 0) {
    notes.push_back(format_quantity(as_figure(run.processes_left), "process", "processes") +
                    " outlived the command; later use is not counted.");
  }
  return notes;
}

std::string card_footer(const JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  if (summary.family) return "";
  if (summary.nodes.empty() && !summary.cpu.source.empty()) {
    const bool two = !summary.memory.source.empty() && summary.memory.source != summary.cpu.source;
    return "Figures from " + summary.cpu.source + (two ? " and " + summary.memory.source : "") + ".";
  }
  if (!job.own_cpu_us) return "";
  const std::string share = summary.own_cpu_percent && *summary.own_cpu_percent < 10
                                ? formatted(" ({:.2f}% of the job's)", *summary.own_cpu_percent)
                                : "";
  return formatted("jobcard used {} of CPU time{} and {}{}.", format_duration(as_seconds(job.own_cpu_us)),
                   share, format_bytes(as_figure(job.own_memory_bytes)),
                   summary.nodes.size() > 1 ? " a node" : "");
}

}  // namespace jobcard
