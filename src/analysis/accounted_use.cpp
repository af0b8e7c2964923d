#include "analysis/accounted_use.hpp"

#include <algorithm>

#include "analysis/ending.hpp"
#include "scheduler/columns.hpp"
#include "scheduler/values.hpp"

namespace jobcard {
namespace {

Reading times(Reading left, Reading right) {
  std::int64_t result = 0;
  return left && right && !__builtin_mul_overflow(*left, *right, &result) ? Reading(result) : std::nullopt;
}

Reading if_positive(Reading value) { return value > Reading(0) ? value : std::nullopt; }
std::int64_t nodes_of(const AccountingRow& row) { return std::max<std::int64_t>(row.nodes.value_or(1), 1); }
bool is_out_of_memory(const AccountingRow& row) { return row.state.starts_with("OUT_OF_ME"); }

Reading over_all_tasks(const AccountingRow& step, Reading AccountingRow::Usage::* amount) {
  return step.all_tasks.*amount ? step.all_tasks.*amount : times(step.per_task.*amount, step.tasks);
}

/// Takes a step's memory if it is the largest so far. Zero means that Slurm took no sample.
void take_memory(AccountedUse& use, const AccountingRow& step) {
  const Reading total = if_positive(over_all_tasks(step, &AccountingRow::Usage::memory_bytes));
  const Reading bytes = memory_of_step(step);
  if (!bytes) return;
  use.node_memory_bytes =
      std::max({use.node_memory_bytes, Reading(*bytes / nodes_of(step)), step.max_rss_bytes});
  if (bytes <= use.memory_bytes) return;
  use.memory_bytes = bytes;
  use.memory_method = nodes_of(step) > 1 ? "sampled by Slurm, mean over nodes" : "sampled by Slurm";
  if (!total && step.tasks > Reading(1)) use.memory_method = "upper bound: largest task times tasks";
}

/// The kill falls between two of Slurm's samples, so what they show may be far below the limit.
void take_kill(AccountedUse& use, const AccountingRow& killed) {
  use.out_of_memory = true;
  const Reading limit_bytes = killed.memory_bytes ? killed.memory_bytes : use.allocated_bytes;
  const std::int64_t limit_nodes = killed.memory_bytes || killed.step().empty() ? nodes_of(killed) : 0;
  if (!limit_bytes || limit_nodes == 0) return;
  use.node_memory_bytes = std::max(use.node_memory_bytes, Reading(*limit_bytes / limit_nodes));
  use.killed = &killed;
  use.memory_method = "the limit at which it was killed";
}

void finish_memory(AccountedUse& use, const AccountingRow& whole) {
  use.memory_percent = percent_of(as_figure(use.memory_bytes), as_figure(use.allocated_bytes));
  if (use.out_of_memory) {
    use.memory_percent = std::max(
        use.memory_percent,
        percent_of(as_figure(times(use.node_memory_bytes, nodes_of(whole))), as_figure(use.allocated_bytes)));
  } else if (use.memory_percent >= Figure(98)) {
    use.notes.emplace_back(
        "Slurm may count page cache, which fills any limit, so the job may have needed less.");
  }
  if (use.memory_method.starts_with("upper"))
    use.notes.emplace_back("Memory is an upper bound: the largest task times the number of tasks.");
}

void take_gpus(AccountedUse& use, const AccountingRow& step, const AccountingRow& whole) {
  // Slurm adds over devices, so four busy GPUs give 400.
  const Figure share_of_time =
      &step == &whole ? 1 : ratio(as_figure(step.elapsed_us), as_figure(whole.elapsed_us));
  const Figure percent = as_figure(over_all_tasks(step, &AccountingRow::Usage::gpu_percent));
  add_known(use.gpu_percent,
            ratio(product(percent, std::min(share_of_time, Figure(1))), as_figure(whole.gpus)));
  use.gpu_memory_bytes = std::max(use.gpu_memory_bytes,
                                  if_positive(over_all_tasks(step, &AccountingRow::Usage::gpu_memory_bytes)));
}

/// Empty if there can be figures.
std::string why_unknown(const AccountedJob& job, const AccountingRow& row) {
  if (row.never_started || (row.state == "PENDING" && job.steps.empty())) return "the job has not run";
  if (is_unfinished(row.state) && !job.live) return "Slurm accounts for a step only once it has ended";
  return job.steps.empty() && job.job.step().empty() ? "there are no rows for its steps, as after sacct -X"
                                                     : "";
}

void note_oddities(AccountedUse& use, const AccountedJob& job) {
  std::int64_t nodes_with_steps = 0;
  std::string failed;
  int failures = 0;
  for (const AccountingRow& step : job.steps) {
    if (step.step() == "extern" || is_own_step(step)) continue;
    nodes_with_steps += nodes_of(step);
    const bool ended_badly = step.state == "FAILED" || is_out_of_memory(step) || step.signal;
    if (ended_badly && step.step() != "batch" && ++failures <= 3) {
      failed.append(failed.empty() ? "Step " : ", step ")
          .append(step.step())
          .append(" ended ")
          .append(step.state);
      if (step.signal) failed += " by " + signal_name(*step.signal);
    }
  }
  if (failures > 0 && job.job.state != "TIMEOUT" && job.job.state != "CANCELLED") {
    use.notes.push_back(failed + (failures > 3 ? ", and " + std::to_string(failures - 3) + " more." : "."));
  }
  if (use.cpu_us && nodes_with_steps < nodes_of(job.job)) {
    use.notes.push_back(
        "Slurm saw work on only " + std::to_string(nodes_with_steps) + " of " +
        std::to_string(nodes_of(job.job)) +
        " nodes. The others were idle, or their ranks were started through ssh and are not counted.");
  }
}

}  // namespace

Reading cpu_of_step(const AccountingRow& step) {
  return std::max(step.total_cpu_us, over_all_tasks(step, &AccountingRow::Usage::cpu_us));
}

Reading memory_of_step(const AccountingRow& step) {
  const Reading total = if_positive(over_all_tasks(step, &AccountingRow::Usage::memory_bytes));
  return total ? total : if_positive(times(step.max_rss_bytes, step.tasks.value_or(1)));
}

bool is_own_step(const AccountingRow& step) {
  if (step.name != own_step_name || step.step().empty()) return false;
  if (step.runs_our_collector) return *step.runs_our_collector;
  // Without its command line: one task on each node, which used next to nothing.
  const bool idle = cpu_of_step(step).value_or(0) <=
                    nodes_of(step) * (100 * millisecond_us + step.elapsed_us.value_or(0) / 100);
  return idle && step.tasks.value_or(nodes_of(step)) == nodes_of(step) &&
         step.max_rss_bytes.value_or(0) < 32 * mebibyte;
}

Reading allocated_memory_bytes(const AccountingRow& row) {
  return row.memory_bytes > Reading(0) ? row.memory_bytes : requested_memory_bytes(row);
}

Reading requested_memory_bytes(const AccountingRow& row) {
  std::string_view text = row.requested_memory;
  Reading factor = 1;
  if (text.ends_with('c') || text.ends_with('n')) {
    factor = text.ends_with('c') ? row.cpus : row.nodes;
    text.remove_suffix(1);
  }
  return if_positive(times(parse_slurm_size(text, mebibyte), factor));
}

AccountedUse use_of_step(const AccountedJob& job, const AccountingRow& step) {
  AccountedUse use;
  use.allocated_bytes = allocated_memory_bytes(step);
  if (const Reading of_job = allocated_memory_bytes(job.job); !use.allocated_bytes && of_job) {
    use.allocated_bytes = times(*of_job / nodes_of(job.job), nodes_of(step));
  }
  use.unknown_because = why_unknown(job, step);
  if (!use.unknown_because.empty()) return use;
  take_memory(use, step);
  use.cpu_us = use.memory_bytes ? cpu_of_step(step) : if_positive(cpu_of_step(step));
  if (use.cpu_us == step.total_cpu_us)
    std::tie(use.user_us, use.system_us) = std::tie(step.user_cpu_us, step.system_cpu_us);
  if (is_out_of_memory(step)) take_kill(use, step);
  finish_memory(use, step);
  take_gpus(use, step, step);
  return use;
}

AccountedUse use_of_job(const AccountedJob& job) {
  const AccountingRow& whole = job.job;
  if (!whole.step().empty()) return use_of_step(job, whole);
  AccountedUse use;
  use.allocated_bytes = allocated_memory_bytes(whole);
  use.unknown_because = why_unknown(job, whole);
  if (!use.unknown_because.empty()) return use;

  // The job's row includes its steps, but is zero on some releases and until a step has ended.
  use.cpu_us = whole.total_cpu_us;
  use.user_us = whole.user_cpu_us;
  use.system_us = whole.system_cpu_us;
  Reading of_steps_us;
  const auto subtract = [](Reading& total, Reading ours) {
    if (total) total = std::max<std::int64_t>(*total - ours.value_or(0), 0);
  };
  for (const AccountingRow& step : job.steps) {
    if (is_own_step(step)) {
      subtract(use.cpu_us, step.total_cpu_us);
      subtract(use.user_us, step.user_cpu_us);
      subtract(use.system_us, step.system_cpu_us);
      continue;
    }
    add_known(of_steps_us,
              job.live ? cpu_of_step(step) : over_all_tasks(step, &AccountingRow::Usage::cpu_us));
    take_memory(use, step);
    take_gpus(use, step, whole);
  }
  if (of_steps_us > use.cpu_us) {
    use.cpu_us = of_steps_us;
    use.user_us = use.system_us = std::nullopt;
  }
  if (use.cpu_us == 0 && !use.memory_bytes) use.cpu_us.reset();
  for (const AccountingRow& step : job.steps) {
    if (is_out_of_memory(step) && !is_own_step(step) && step.step() != "extern") take_kill(use, step);
  }
  if (is_out_of_memory(whole) && use.memory_method != "the limit at which it was killed")
    take_kill(use, whole);
  finish_memory(use, whole);
  note_oddities(use, job);
  return use;
}

}  // namespace jobcard
