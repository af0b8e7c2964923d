#include "analysis/summary.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/accounted_use.hpp"
#include "analysis/demand_measure.hpp"
#include "analysis/ending.hpp"
#include "analysis/nodes.hpp"
#include "analysis/recorded.hpp"
#include "analysis/rest.hpp"
#include "model/wait_status.hpp"

namespace jobcard {
namespace {

/// Whether `watched_s` is nearly all of the job's time. A running job's files are some seconds old.
bool is_nearly_all(double watched_s, const AccountingRow& row) {
  return watched_s >= 0.9 * as_seconds(row.elapsed_us).value_or(0) - (is_unfinished(row.state) ? 15 : 2);
}

/// Whether the recording has all of the job's nodes and nearly all of its work.
bool covers(const JobSummary& summary, const AccountingRow& row, const AccountedUse& use) {
  const Snapshot& measured = summary.measured;
  const Figure recorded_s = as_seconds(elapsed_us(measured));
  if (!recorded_s || std::ssize(summary.nodes) < row.nodes.value_or(0)) return false;
  // Single commands say nothing of what else the script ran.
  const bool only_commands = !measured.run.joined_us && row.step().empty();
  if (only_commands &&
      (is_unfinished(row.state) || summary.cpu.used_s < 0.9 * as_seconds(use.cpu_us).value_or(0) - 0.2))
    return false;
  return is_nearly_all(*recorded_s - as_seconds(measured.run.joined_us).value_or(0), row);
}

/// Slurm's time leaves out suspensions, but is a difference of whole seconds: ours is finer if they agree.
Figure better_elapsed_s(Figure recorded_s, Figure accounted_s) {
  return !accounted_s || (recorded_s && std::abs(*recorded_s - *accounted_s) < 1.1) ? recorded_s
                                                                                    : accounted_s;
}

void take_identity(JobSummary& summary, const AccountedJob& accounted, const AccountingRow& row) {
  JobSummary::Job& job = summary.job;
  job.id = row.id;
  // Until accounting has caught up with a new job, its name there is "allocation".
  if (job.name.empty() || (!row.name.empty() && row.name != "allocation" && row.name != "jobcard"))
    job.name = row.name;
  job.user = accounted.job.user;
  if (!accounted.job.cluster.empty()) job.cluster = accounted.job.cluster;
  if (row.state == "PENDING" && summary.nodes.empty()) job.reason = row.reason;
  if (!row.node_list.empty()) job.node_list = row.node_list;
  if (row.start_unix_s) job.start_unix_us = *row.start_unix_s * second_us;
  job.end_unix_s = row.end_unix_s;
  job.nodes = std::max(job.nodes, row.nodes);
  if (row.limit_us > Reading(0)) summary.requested.time_s = as_seconds(row.limit_us);
  if (row.gpus) summary.requested.gpus = row.gpus;
}

void take_cpu(JobSummary& summary, const AccountingRow& row, const AccountedUse& use,
              const std::string& source, bool covered) {
  const Figure accounted_s =
      row.never_started || row.state == "PENDING" ? std::nullopt : as_seconds(row.elapsed_us);
  JobSummary::Cpu& cpu = summary.cpu;
  if (summary.nodes.empty())
    cpu.unknown_because = use.unknown_because.empty() ? "Slurm gathered no figures" : use.unknown_because;
  if (covered && is_unfinished(row.state)) return;  // The recording is the fresher.
  if (!covered && !use.cpu_us && cpu.used_s)
    return;  // What was recorded is judged against its own nodes and time.

  const Figure elapsed_s = summary.job.elapsed_s = better_elapsed_s(summary.job.elapsed_s, accounted_s);
  if (row.cpus > Reading(0)) {
    cpu.cores = product(cpu.cores, ratio(as_figure(row.cpus), as_figure(summary.requested.cpus)));
    summary.requested.cpus = row.cpus;
  }
  // Both are lower bounds: Slurm misses what a killed step's children used, and we what we were not there
  // for.
  if (as_seconds(use.cpu_us) > cpu.used_s) {
    cpu.used_s = as_seconds(use.cpu_us);
    cpu.user_s = as_seconds(use.user_us);
    cpu.system_s = as_seconds(use.system_us);
    cpu.source = source;
  }
  cpu.mean_cpus = ratio(cpu.used_s, elapsed_s);
  if (cpu.used_s)
    cpu.unknown_because =
        elapsed_s == 0.0 ? "it ran for under a second" : "its time or its CPUs are not given";
}

void take_memory(JobSummary& summary, const AccountingRow& row, const AccountedUse& use,
                 const std::string& source, bool covered) {
  JobSummary::Memory& memory = summary.memory;
  if (use.allocated_bytes && (summary.nodes.empty() || !summary.requested.memory_bytes)) {
    summary.requested.memory_bytes = *use.allocated_bytes / std::max<std::int64_t>(row.nodes.value_or(1), 1);
    summary.efficiency.memory_percent =
        percent_of(as_figure(memory.peak_bytes), as_figure(summary.requested.memory_bytes));
  }
  if (summary.nodes.empty())
    memory.unknown_because = use.unknown_because.empty() ? "Slurm took no sample" : use.unknown_because;
  memory.at_least = memory.at_least || use.out_of_memory;
  // Slurm's figure may include page cache, so it stands in only for what we did not see.
  if ((covered && memory.peak_bytes && !use.out_of_memory) || use.node_memory_bytes <= memory.peak_bytes)
    return;
  memory.peak_bytes = use.node_memory_bytes;
  memory.source = source;
  memory.method = use.memory_method;
  summary.efficiency.memory_percent = use.memory_percent;
}

struct Sources {
  std::string cpu;
  std::string memory;
};

/// Sites that measure jobs themselves leave better figures than Slurm's in the comment.
void prefer_comments(JobSummary& summary, const AccountingRow& row, AccountedUse& use, Sources& sources) {
  CommentedUsage commented = read_comments(row);
  if (summary.hardware.gpus.empty()) {
    summary.efficiency.gpu_percent = commented.gpu_percent ? commented.gpu_percent : use.gpu_percent;
    summary.gpu = {commented.gpu_percent || !use.gpu_percent ? commented.gpu_source : sources.cpu,
                   commented.gpu_memory_bytes ? commented.gpu_memory_bytes : use.gpu_memory_bytes,
                   commented.gpu_power_w, std::move(commented.gpus)};
  }
  if (commented.source.empty()) return;
  if (commented.cpu_us > use.cpu_us) {
    sources.cpu = commented.source;
    use.cpu_us = commented.cpu_us;
    use.user_us = use.system_us = std::nullopt;
  }
  const bool is_whole = !commented.watched_us || is_nearly_all(to_seconds(*commented.watched_us), row);
  if (!commented.memory_peak_bytes || use.out_of_memory ||
      (!is_whole && commented.memory_peak_bytes < use.node_memory_bytes))
    return;
  use.node_memory_bytes = commented.memory_peak_bytes;
  use.memory_method = "sampled";
  sources.memory = commented.source;
  use.memory_percent = percent_of(product(as_figure(use.node_memory_bytes), as_figure(row.nodes.value_or(1))),
                                  as_figure(use.allocated_bytes));
}

void take_steps(JobSummary& summary, const AccountedJob& accounted) {
  std::map<std::string, JobSummary::Member> recorded;
  for (JobSummary::Member& step : std::exchange(summary.steps, {}))
    recorded.emplace(step.id, std::move(step));
  for (const AccountingRow& row : accounted.steps) {
    if (is_own_step(row)) continue;
    const AccountedUse use = use_of_step(accounted, row);
    JobSummary::Member step{std::string(row.step()),
                            row.name,
                            row.state,
                            as_seconds(row.elapsed_us),
                            as_seconds(use.cpu_us),
                            row.cpus,
                            use.node_memory_bytes,
                            {}};
    step.efficiency.memory_percent = use.memory_percent;
    if (const auto seen = recorded.extract(step.id)) {
      const JobSummary::Member& ours = seen.mapped();
      step.cpu_s = std::max(step.cpu_s, ours.cpu_s);
      step.elapsed_s = better_elapsed_s(ours.elapsed_s, step.elapsed_s);
      if (ours.memory_peak_bytes && !use.out_of_memory) {
        step.memory_peak_bytes = ours.memory_peak_bytes;
        step.efficiency.memory_percent = ours.efficiency.memory_percent;
      }
    }
    step.efficiency.cpu_percent = percent_of(step.cpu_s, product(step.elapsed_s, as_figure(step.cpus)));
    summary.steps.push_back(std::move(step));
  }
  for (auto& [id, step] : recorded) summary.steps.push_back(std::move(step));
}

AccountedPart take_accounted_figures(JobSummary& summary, const AccountedJob& accounted,
                                     const AccountingRow& row) {
  const bool whole = &row == &accounted.job;
  AccountedUse use = whole ? use_of_job(accounted) : use_of_step(accounted, row);
  const std::string slurm = accounted.live ? "sstat" : "accounting";
  Sources sources{slurm, slurm};
  const bool covered = covers(summary, row, use);
  take_identity(summary, accounted, row);
  prefer_comments(summary, row, use, sources);
  take_cpu(summary, row, use, sources.cpu, covered);
  take_memory(summary, row, use, sources.memory, covered);
  // Slurm's figure is of whole nodes even if they are shared, so it stands in only for a poorer one.
  if (row.energy_joules && (!covered || !summary.energy.joules || summary.energy.source == gpu_energy_source))
    summary.energy = {as_figure(row.energy_joules), "Slurm", "whole nodes"};
  if (whole) take_steps(summary, accounted);
  for (std::string& note : use.notes) {
    if (!covered || note.starts_with("Step")) summary.notes.push_back(std::move(note));
  }
  if (use.out_of_memory && !row.state.starts_with("OUT_OF_ME"))
    summary.job.partial_because.emplace_back("a step was killed for lack of memory");
  if (!covered && !summary.nodes.empty())
    summary.notes.emplace_back("The recording has only a part of the job.");
  return {accounted, row, std::move(use), covered};
}

/// Slurm reaps a whole job's tasks, so without a cgroup their last moments show only in its accounting.
void note_unseen_endings(JobSummary& summary) {
  const RunRecord& run = summary.measured.run;
  const Figure at_most_s = product(product(as_seconds(run.interval_us), as_figure(summary.requested.cpus)),
                                   static_cast<double>(summary.steps.size() + 1));
  const bool lacks_cgroup = std::ranges::any_of(summary.nodes, [](const Snapshot& node) {
    return node.job.cpu_source == static_cast<std::int64_t>(UsageSource::process_tree) &&
           !node.processes.empty() && !node.processes.front().step.empty();
  });
  if (lacks_cgroup && percent_of(at_most_s, summary.cpu.used_s) > Figure(2)) {
    summary.notes.emplace_back("CPU time is a lower bound: tasks may have run on after their last sample.");
  }
}

void note_hardware_scope(JobSummary& summary, bool is_step) {
  const HardwareSummary& hardware = summary.hardware;
  const std::int64_t gpus = std::ssize(hardware.gpus);
  if (is_step && gpus > 1 && summary.measured.run.joined_us) {
    summary.notes.emplace_back("The GPUs are all that the job has on these nodes, during this step.");
  } else if (gpus > 0 && summary.requested.gpus > gpus) {
    summary.job.partial_because.push_back("it saw " + std::to_string(gpus) + " of the job's " +
                                          std::to_string(*summary.requested.gpus) + " GPUs");
  }
  EnergySummary& energy = summary.energy;
  const Figure covered = ratio(hardware.meters.span_s, summary.job.elapsed_s);
  if (energy.joules && energy.source != "Slurm" && covered && *covered < 0.9 &&
      *summary.job.elapsed_s - *hardware.meters.span_s > 1.5)
    energy.scope += ", for only " + std::to_string(std::lround(100 * *covered)) + "% of the time";
  if (energy.is_estimate) summary.notes.push_back("Energy is an estimate: " + energy.estimated_because + ".");
}

void derive_shares(JobSummary& summary) {
  JobSummary::Cpu& cpu = summary.cpu;
  const Figure cpus = as_figure(summary.requested.cpus);
  summary.efficiency.cpu_percent = percent_of(cpu.mean_cpus, cpus);
  summary.efficiency.time_percent = percent_of(summary.job.elapsed_s, summary.requested.time_s);
  cpu.available_percent = percent_of(cpu.mean_cpus, as_figure(cpu.available));
  cpu.core_percent = percent_of(cpu.mean_cpus, cpu.cores);
  if (cpus && cpu.mean_cpus)
    cpu.unused_core_hours = product(std::max(*cpus - *cpu.mean_cpus, 0.0) / 3600, summary.job.elapsed_s);
  summary.own_cpu_percent = percent_of(as_seconds(summary.measured.job.own_cpu_us), cpu.used_s);
  if (!summary.nodes.empty()) return;

  if (summary.memory.method.starts_with("sampled by Slurm") && summary.job.elapsed_s < Figure(60)) {
    summary.notes.emplace_back(
        "Slurm samples memory only now and then, usually every 30 s, so this job may have needed more.");
  }
  const Figure percent = summary.efficiency.cpu_percent;
  if (percent > Figure(45) && percent < Figure(51) && summary.requested.cpus.value_or(1) % 2 == 0) {
    summary.notes.emplace_back(
        "If these nodes have two hardware threads to a core, 50% is one busy thread on each core.");
  }
  if (percent > Figure(120) && summary.job.elapsed_s > Figure(10)) {
    summary.notes.emplace_back(
        "That is more CPU time than its CPUs have: the job ran outside them, or Slurm's figure is wrong.");
  }
  if (cpu.used_s && !summary.job.partial_because.empty())
    summary.notes.emplace_back("Slurm may have missed some CPU time of the steps that were killed.");
}

const AccountingRow* selected_row(const Evidence& evidence) {
  if (!evidence.accounted) return nullptr;
  if (!evidence.selection) return &evidence.accounted->job;
  if (evidence.selection->kind != PartKind::step) return nullptr;
  const auto& steps = evidence.accounted->steps;
  const auto step = std::ranges::find_if(
      steps, [&](const AccountingRow& row) { return row.step() == evidence.selection->name; });
  return step != steps.end() ? &*step : nullptr;
}

Error nothing_selected(const Selection& selection) {
  const std::string kind = selection.kind == PartKind::step ? "step" : "mark";
  return {"the job has no " + kind + " '" + selection.name + "'", "", "Its card lists those that it has."};
}

}  // namespace

Result<JobSummary> summarise(Evidence evidence) {
  const bool damaged =
      std::ranges::any_of(evidence.recordings, [](const Recording& file) { return file.damaged; });
  const AccountingRow* const row = selected_row(evidence);
  const std::optional<Selection>& selection = evidence.selection;
  end_files_with_the_job(evidence);
  JobSummary summary;
  summary.nodes = merge_by_node(std::move(evidence.recordings), selection, summary.files);
  if (selection && summary.nodes.empty() && row == nullptr) return nothing_selected(*selection);
  summary.measured = combine_nodes(summary.nodes);
  RunRecord& run = summary.measured.run;
  if (evidence.wait_status) set_wait_status(run, *evidence.wait_status);
  if (selection && selection->kind == PartKind::step) run.name.clear();
  if (selection && selection->kind == PartKind::command)
    run.name = selection->name.substr(selection->name.find(' ') + 1);
  const bool slurm_saw_the_end = row != nullptr && !row->state.empty() && !is_unfinished(row->state);
  const bool running = evidence.running && !(selection && run.end_us) && !slurm_saw_the_end;
  if (evidence.job_goes_on) run.terminated_us.reset();
  if (evidence.job_goes_on && !evidence.wait_status && !selection && run.end_us)
    summary.notes.emplace_back("The figures end where the recording was stopped.");

  if (!summary.nodes.empty()) take_recorded_figures(summary, running);
  const auto accounted = row != nullptr
                             ? std::optional(take_accounted_figures(summary, *evidence.accounted, *row))
                             : std::nullopt;
  if (selection && selection->kind == PartKind::mark) summary.job.mark = selection->name;
  if (selection && selection->kind == PartKind::step && row == nullptr)
    summary.job.id += "." + selection->name;
  if (row == nullptr && (!selection || selection->kind != PartKind::step || !evidence.wait_status))
    note_unseen_endings(summary);
  judge_ending(summary, row, {running, evidence.job_goes_on && !selection, damaged});
  note_hardware_scope(summary, selection && selection->kind == PartKind::step);
  derive_shares(summary);
  summary.demands.push_back(measure_demand(summary, accounted, selection));
  return summary;
}

JobSummary::Member as_member(const JobSummary& summary) {
  return {summary.job.id,     summary.job.name,       summary.job.state,         summary.job.elapsed_s,
          summary.cpu.used_s, summary.requested.cpus, summary.memory.peak_bytes, summary.efficiency};
}

}  // namespace jobcard
