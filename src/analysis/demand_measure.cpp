#include "analysis/demand_measure.hpp"

#include <algorithm>
#include <csignal>

#include "analysis/ending.hpp"
#include "analysis/stall.hpp"
#include "scheduler/sizing_options.hpp"

namespace jobcard {
namespace {

using Outcome = Demand::Outcome;

/// Whether the job's CPUs did more than the command that was recorded.
bool had_company(const JobSummary& summary) {
  Reading busy_us;
  for (const Snapshot& node : summary.nodes) {
    for (const CpuRecord& cpu : node.cpus) add_known(busy_us, cpu.user_us);
  }
  return ratio(as_seconds(busy_us), summary.job.elapsed_s) > summary.cpu.mean_cpus.value_or(0) + 0.5;
}

Demand::Scope scope_of(const JobSummary& summary, bool accounted, const std::optional<Selection>& selection) {
  if (selection && selection->kind == PartKind::command) return Demand::Scope::command;
  const RunRecord& run = summary.measured.run;
  if (selection) {
    const bool has_own_cpus =
        selection->kind == PartKind::step && parse_integer(selection->name) && (accounted || !run.joined_us);
    return has_own_cpus ? Demand::Scope::command : Demand::Scope::fragment;
  }
  if (!accounted && run.job_id.empty()) return Demand::Scope::job;
  if (!accounted && !run.joined_us)
    return run.step.empty() && had_company(summary) ? Demand::Scope::fragment : Demand::Scope::command;
  return summary.job.id.find_first_of("_+") == std::string::npos ? Demand::Scope::job : Demand::Scope::member;
}

/// A script goes on after a step has failed, and then completes early.
bool has_failed_step(const AccountedPart& accounted) {
  const AccountedJob& job = accounted.job;
  const auto failed = [&](const AccountingRow& step) {
    if (step.state.empty() || step.state == "COMPLETED" || is_unfinished(step.state) ||
        step.step() == "extern" || is_own_step(step))
      return false;
    const bool ran_in_background = step.state.starts_with("CANCELLED") && job.job.end_unix_s &&
                                   step.end_unix_s >= job.job.end_unix_s &&
                                   (!step.signal || step.signal == SIGTERM || step.signal == SIGKILL);
    return !ran_in_background;
  };
  return accounted.row.step().empty() && std::ranges::any_of(job.steps, failed);
}

/// The same holds for a command under `run`. It says nothing of another command.
bool has_failed_command(const JobSummary& summary, Demand::Scope scope) {
  const RunRecord& run = summary.measured.run;
  return run.signal || run.exit_code > Reading(0) || (run.command_failed && scope < Demand::Scope::command) ||
         was_ended_for_hanging(summary.nodes);
}

void take_memory_kill(Demand& demand, const JobSummary& summary, const AccountingRow* killed) {
  Demand::Kills& kills = demand.out_of_memory = {1, demand.id, demand.elapsed_s.value_or(0), {}};
  kills.limit = as_figure(demand.under_slurm ? demand.memory_bytes : summary.measured.run.memory_limit_bytes);
  if (killed == nullptr || !killed->memory_bytes || !demand.memory_bytes) return;
  kills.limit = ratio(as_figure(killed->memory_bytes), as_figure(killed->nodes.value_or(1)));
  // With memory per CPU, a step on some of the CPUs gets their share without having asked for less.
  const Figure share_bytes = product(ratio(as_figure(killed->cpus), as_figure(demand.cpus)),
                                     *as_figure(demand.memory_bytes) * static_cast<double>(demand.nodes));
  kills.is_steps_own_limit = killed->step() != "batch" && kills.limit < as_figure(demand.memory_bytes) &&
                             share_bytes != as_figure(killed->memory_bytes);
}

void take_ending(Demand& demand, const JobSummary& summary, const std::optional<AccountedPart>& accounted) {
  const std::string& state = summary.job.state;
  if (is_unfinished(state)) demand.outcome = Outcome::unfinished;
  if (state == "FAILED") demand.outcome = Outcome::failed;
  if (state == "COMPLETED") {
    const bool in_part =
        has_failed_command(summary, demand.scope) || (accounted && has_failed_step(*accounted));
    demand.outcome = in_part ? Outcome::failed : Outcome::completed;
  }
  if (state == "TIMEOUT") {
    demand.outcome = Outcome::timed_out;
    demand.out_of_time = {1, demand.id, demand.elapsed_s.value_or(0), demand.limit_s};
  }
  if (state.starts_with("OUT_OF_ME") || summary.memory.oom_kills > Reading(0) ||
      (accounted && accounted->use.out_of_memory)) {
    demand.outcome = Outcome::cut_short;
    take_memory_kill(demand, summary, accounted ? accounted->use.killed : nullptr);
  }
}

void take_recorded_request(Demand& demand, const JobSummary& summary) {
  const RunRecord& run = summary.measured.run;
  demand.partition_name = run.partition;
  demand.options = run.job_options;
  demand.options_are_all = run.job_tasks.has_value();
  demand.asked_tasks = run.job_tasks;
  if (const Figure cpus = product(as_figure(run.job_tasks), as_figure(run.job_cpus_per_task));
      cpus < 1e9 && cpus)
    demand.asked_cpus = static_cast<std::int64_t>(*cpus);
  demand.restarted = run.attempt > Reading(0);
  Reading all_bytes;
  for (const Snapshot& node : summary.nodes) {
    add_known(all_bytes, node.run.requested_memory_bytes);
    if (node.run.requested_cpus != summary.nodes.front().run.requested_cpus) demand.nodes_are_alike = false;
  }
  if (all_bytes) demand.memory_bytes = *all_bytes / std::ssize(summary.nodes);
}

void take_accounted_request(Demand& demand, const AccountedPart& accounted) {
  const AccountingRow& job = accounted.job.job;
  if (!job.partition.empty()) demand.partition_name = job.partition;
  if (!job.options.empty()) add_option(demand.options, job.options);
  if (job.requested_memory.ends_with('c')) add_option(demand.options, "mem-per-cpu");
  demand.gpu_type = job.gpu_type;
  if (job.asked_cpus > Reading(0)) demand.asked_cpus = job.asked_cpus;
  if (const Reading bytes = accounted.use.allocated_bytes) demand.memory_bytes = *bytes / demand.nodes;
  // Slurm rounds up to whole cores, of up to two hardware threads on most machines.
  const Reading asked_bytes = requested_memory_bytes(job);
  demand.given_more_memory =
      job.memory_bytes && !job.requested_memory.empty() && asked_bytes.value_or(0) < *job.memory_bytes / 2;
  if (demand.cpus.value_or(0) % demand.nodes != 0) demand.nodes_are_alike = false;
  for (const AccountingRow& step : accounted.job.steps) {
    if (!accounted.row.step().empty()) break;
    // A step may be too brief for a recording to see its tasks.
    if (parse_integer(step.step()) && !is_own_step(step)) demand.tasks = std::max(demand.tasks, step.tasks);
    if (step.step() == "batch" && step.cpus && job.cpus && *step.cpus * demand.nodes != *job.cpus)
      demand.nodes_are_alike = false;
  }
}

bool lacks_nothing(const Demand& demand, const JobSummary& summary, bool accounting_agrees) {
  if (summary.nodes.empty() || std::ssize(summary.nodes) < demand.nodes) return false;
  if (summary.job.partial_because.size() > (demand.outcome == Outcome::timed_out ? 1U : 0U)) return false;
  const double missed_s = as_seconds(summary.measured.run.joined_us).value_or(0);
  return accounting_agrees &&
         (demand.scope == Demand::Scope::command || missed_s <= 0.1 * demand.elapsed_s.value_or(0) + 2);
}

}  // namespace

Demand measure_demand(const JobSummary& summary, const std::optional<AccountedPart>& accounted,
                      const std::optional<Selection>& selection) {
  Demand demand;
  demand.id = summary.job.id;
  demand.scope = scope_of(summary, accounted.has_value(), selection);
  demand.under_slurm = accounted || !summary.measured.run.job_id.empty();
  demand.cluster = summary.job.cluster;
  demand.nodes = std::max<std::int64_t>(summary.job.nodes.value_or(1), 1);
  demand.cpus = summary.requested.cpus;
  demand.gpus = summary.requested.gpus;
  demand.limit_s = summary.requested.time_s;
  demand.elapsed_s = demand.all_elapsed_s = summary.job.elapsed_s;
  demand.gpu_percent = summary.efficiency.gpu_percent;
  if (!demand.gpus && !summary.hardware.gpus.empty() && (demand.under_slurm || demand.gpu_percent > 1.0))
    demand.gpus = std::ssize(summary.hardware.gpus);
  if (!summary.nodes.empty()) take_recorded_request(demand, summary);
  if (accounted) take_accounted_request(demand, *accounted);
  take_ending(demand, summary, accounted);

  demand.recorded = lacks_nothing(demand, summary, !accounted || accounted->is_recorded);
  if (demand.recorded) take_recorded_need(demand, summary);
  // Slurm misses CPU time of steps that run or were killed.
  if (!demand.recorded && accounted &&
      (demand.outcome == Outcome::completed || demand.outcome == Outcome::failed))
    take_accounted_need(demand, summary, *accounted);
  return demand;
}

}  // namespace jobcard
