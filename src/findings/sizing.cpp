#include "findings/sizing.hpp"

#include <cmath>

namespace jobcard {
namespace {

using Outcome = Demand::Outcome;
using Scope = Demand::Scope;

constexpr std::int64_t gibibyte = 1024 * mebibyte;

std::int64_t round_up(double value, std::int64_t step) {
  constexpr double absurd = 1e17;
  return step * static_cast<std::int64_t>(std::ceil(std::min(value, absurd) / static_cast<double>(step)));
}

std::int64_t round_memory(double bytes) {
  if (bytes <= 1000.0 * mebibyte) return round_up(bytes, 50 * mebibyte);
  return round_up(bytes, bytes <= 4.0 * gibibyte ? 100 * mebibyte : gibibyte);
}

std::int64_t round_time(double seconds) {
  if (seconds <= 15 * 60) return round_up(seconds, 60);
  if (seconds <= 2 * 3600) return round_up(seconds, 300);
  return round_up(seconds, seconds <= 12 * 3600 ? 900 : 3600);
}

std::int64_t time_for(double elapsed_s, const Thresholds& limits) {
  return round_time(elapsed_s * (1 + limits.time_headroom_percent / 100) + 120);
}

Reading enough_memory_bytes(const Demand& demand, const Thresholds& limits) {
  if (!demand.memory_at_most_bytes) return std::nullopt;
  const double peak_bytes = *as_figure(demand.memory_at_most_bytes);
  const double headroom = limits.memory_headroom_percent / 100 * (demand.recorded ? 1 : 2);
  return round_memory(peak_bytes + std::max(peak_bytes * headroom, 64.0 * mebibyte));
}

bool is_judged(const Demand& demand, const Thresholds& limits) {
  return demand.scope != Scope::fragment && demand.elapsed_s >= Figure(limits.judge_after_s);
}

/// What is not recorded and not told by Slurm is taken to have two.
double threads_per_core(const Demand& demand) {
  if (demand.threads_per_core) return *demand.threads_per_core;
  Reading most;
  if (demand.partition) {
    for (const Partition::NodeKind& kind : demand.partition->node_kinds)
      most = std::max(most, kind.threads_per_core);
  }
  return std::max(as_figure(most).value_or(2), 1.0);
}

/// Then asking for less would free nothing.
bool was_given_whole_nodes(const Demand& demand) {
  return demand.has_option("exclusive") || (demand.partition && demand.partition->gives_whole_nodes) ||
         as_figure(demand.cpus) >
             product(as_figure(demand.asked_cpus), threads_per_core(demand)).value_or(1e18);
}

bool fills_its_nodes(const Demand& demand) {
  const auto is_filled = [&](const Partition::NodeKind& kind) {
    return (demand.cpus && kind.cpus == *demand.cpus / demand.nodes) ||
           kind.memory_bytes == demand.memory_bytes;
  };
  return demand.partition &&
         std::any_of(demand.partition->node_kinds.begin(), demand.partition->node_kinds.end(), is_filled);
}

double cpus_per_node(const Demand& demand) {
  return as_figure(demand.cpus).value_or(1) / static_cast<double>(demand.nodes);
}

bool has_default_memory(const Demand& demand, const Thresholds& limits) {
  if (!demand.under_slurm) return false;
  if (demand.partition) {
    const auto& [per_cpu_bytes, per_node_bytes] = demand.partition->default_memory;
    return demand.memory_bytes <= per_node_bytes ||
           as_figure(demand.memory_bytes) <= product(as_figure(per_cpu_bytes), cpus_per_node(demand));
  }
  // Slurm's variables show a default as they do an option, but a command line does not.
  if (demand.has_option("mem") && !demand.recorded) return false;
  return as_figure(demand.memory_bytes) <= limits.default_gib_per_cpu * gibibyte * cpus_per_node(demand);
}

/// Slurm counts hardware threads, of which one for each core is enough.
double usable_cpus(const Demand& demand) {
  const double cpus = as_figure(demand.cpus).value_or(0);
  return std::min(as_figure(demand.asked_cpus).value_or(cpus), std::ceil(cpus / threads_per_core(demand)));
}

std::int64_t asked_cpus(const Demand& demand) {
  return std::min(demand.cpus.value_or(0), demand.asked_cpus.value_or(INT64_MAX));
}

/// A site's limit on memory per CPU makes a job hold CPUs for their memory.
double cpus_for_memory(const Demand& demand) {
  const Reading per_cpu_bytes = demand.partition ? demand.partition->most_memory.per_cpu_bytes : std::nullopt;
  return ratio(as_figure(demand.memory_bytes), as_figure(per_cpu_bytes)).value_or(0) *
         static_cast<double>(demand.used_nodes.value_or(demand.nodes));
}

/// In bursts of many threads, fewer CPUs cost time: at worst in proportion, and at worst that of doing all
/// the work on those left (Brent's bound).
double slowest_s(const Demand& demand, const TaskLayout& layout) {
  const double elapsed_s = *demand.elapsed_s;
  const auto after = static_cast<double>(layout.cpus_per_task);
  const double before =
      cpus_per_node(demand) * static_cast<double>(layout.nodes) / static_cast<double>(layout.tasks);
  if (demand.is_steady || after >= before) return elapsed_s;
  const double cores = std::max(after / threads_per_core(demand), 1.0);
  return elapsed_s * std::min(before / after, 1 + *demand.busy_cpus / cores);
}

/// The limit that the job can be given for `wanted_s`. Up to its own, the partition need not be known.
Figure allowed_time_s(const Demand& demand, const Thresholds& limits, double wanted_s) {
  const Figure longest_s = longest_time_s(demand, limits);
  if (longest_s) return std::min(wanted_s, *longest_s);
  return demand.partition || !demand.under_slurm ? wanted_s : std::min(Figure(wanted_s), demand.limit_s);
}

bool fits_in_time(const Demand& demand, const Thresholds& limits, const TaskLayout& layout) {
  const double needed_s = slowest_s(demand, layout);
  if (needed_s == demand.elapsed_s) return true;
  // The other components would wait for this one.
  return demand.scope != Scope::component && allowed_time_s(demand, limits, needed_s) >= needed_s;
}

std::optional<TaskLayout> smaller_layout(const Demand& demand, const Thresholds& limits,
                                         const Wishes& wishes) {
  const bool fewer_nodes = wishes.fewer_nodes && has_idle_nodes(demand, limits);
  if (!fewer_nodes && !(wishes.fewer_cpus && has_idle_cores(demand, limits))) return std::nullopt;
  if (!demand.tasks || !demand.cpus || !demand.busy_cpus || !demand.nodes_are_alike ||
      demand.has_option("cpus-per-gpu") || demand.has_option("ntasks-per-gpu"))
    return std::nullopt;
  // A job's GPUs may be counted by task, or in all.
  const std::int64_t tasks = *demand.tasks;
  const std::int64_t nodes = fewer_nodes ? *demand.used_nodes : demand.nodes;
  if (tasks < 1 || nodes < 1 || tasks % nodes != 0 || (demand.has_option("gpus") && fewer_nodes) ||
      (demand.has_option("gpus-per-task") && tasks != demand.asked_tasks))
    return std::nullopt;
  const std::int64_t had = (fewer_nodes ? *demand.cpus : asked_cpus(demand)) / demand.nodes * nodes / tasks;
  if (had < 1) return std::nullopt;
  const bool may_cut =
      wishes.fewer_cpus && !was_given_whole_nodes(demand) && !(demand.gpus > 0 && fewer_nodes);
  const TaskLayout cut{nodes, tasks, may_cut ? std::min(had, enough_cpus(demand) / tasks) : had};
  if (cut.cpus_per_task < had && fits_in_time(demand, limits, cut)) return cut;
  return fewer_nodes ? std::optional(TaskLayout{nodes, tasks, had}) : std::nullopt;
}

Reading more_memory_bytes(const Demand& demand) {
  const Demand::Kills& kills = demand.out_of_memory;
  // On unlike nodes, the mean says nothing of what the one that was full had.
  if (!demand.memory_bytes || !(demand.nodes_are_alike || demand.has_option("mem") ||
                                (demand.has_option("mem-per-cpu") && asked_cpus(demand) == demand.cpus)))
    return std::nullopt;
  const Figure had_bytes = kills.is_steps_own_limit ? kills.limit
                           : demand.under_slurm
                               ? as_figure(demand.memory_bytes)
                               : std::max(kills.limit, as_figure(demand.memory_at_most_bytes));
  const std::int64_t bytes =
      std::min(round_memory(2 * had_bytes.value_or(0)), most_memory_bytes(demand).value_or(INT64_MAX));
  return bytes > *demand.memory_bytes ? Reading(bytes) : std::nullopt;
}

Reading memory_to_ask(const Demand& demand, const Thresholds& limits, const Wishes& wishes,
                      const Resizing& rest) {
  if (demand.out_of_memory.runs > 0) return wishes.more_memory ? more_memory_bytes(demand) : std::nullopt;
  if (!is_whole(demand) || !is_judged(demand, limits) || !demand.memory_bytes) return std::nullopt;
  const Reading enough_bytes = enough_memory_bytes(demand, limits);
  if (wishes.less_memory && has_unused_memory(demand, limits)) return enough_bytes;
  // Outside Slurm nothing holds a run to its request.
  if (!demand.under_slurm)
    return demand.memory_at_most_bytes > demand.memory_bytes ? enough_bytes : std::nullopt;

  // Memory that comes with each CPU or GPU would go with it.
  Figure left = 1;
  if (rest.layout && !demand.has_option("mem") && !demand.has_option("mem-per-gpu")) {
    const auto& [nodes, tasks, cpus_per_task] = *rest.layout;
    left = ratio(as_figure(tasks / nodes * cpus_per_task), cpus_per_node(demand));
  }
  if (rest.gpus_per_node && demand.has_option("mem-per-gpu"))
    left = ratio(as_figure(*rest.gpus_per_node * demand.nodes), as_figure(demand.gpus));
  const Reading kept_bytes =
      enough_bytes && wishes.less_memory ? std::min(enough_bytes, demand.memory_bytes) : demand.memory_bytes;
  return product(as_figure(demand.memory_bytes), left) < as_figure(kept_bytes) ? kept_bytes : std::nullopt;
}

Reading time_to_ask(const Demand& demand, const Thresholds& limits, const Wishes& wishes,
                    const Resizing& rest) {
  if (!demand.limit_s) return std::nullopt;
  const auto longer = [&](std::int64_t wanted_s) {
    const double allowed_s = allowed_time_s(demand, limits, static_cast<double>(wanted_s)).value_or(0);
    const auto whole_minutes_s = static_cast<std::int64_t>(allowed_s / 60) * 60;
    return as_figure(whole_minutes_s) > demand.limit_s ? Reading(whole_minutes_s) : std::nullopt;
  };
  if (demand.out_of_time.runs > 0)
    return wishes.more_time ? longer(round_time(2 * *demand.limit_s)) : std::nullopt;
  if (!is_whole(demand) || !is_judged(demand, limits)) return std::nullopt;
  const double needed_s = rest.layout ? slowest_s(demand, *rest.layout) : *demand.elapsed_s;
  const std::int64_t enough_s = time_for(needed_s, limits);
  // Slurm lets a job run a little over its limit.
  const bool overran = !demand.under_slurm && demand.elapsed_s > demand.limit_s;
  if (overran || (needed_s > *demand.elapsed_s && needed_s > 0.9 * *demand.limit_s)) return longer(enough_s);
  // A site may give CPUs by the GPU, and those would go too.
  const bool may_lose_cpus = rest.gpus_per_node && !rest.layout && demand.asked_cpus != demand.cpus;
  if (!wishes.less_time || !has_unused_time(demand, limits) || may_lose_cpus ||
      as_figure(enough_s) >= demand.limit_s)
    return std::nullopt;
  // A limit above the longest was granted some other way, or before that was lowered.
  return as_figure(enough_s) <= longest_time_s(demand, limits).value_or(1e18) ? Reading(enough_s)
                                                                              : std::nullopt;
}

Reading fewer_gpus_per_node(const Demand& demand) {
  const bool others_follow = demand.has_option("gpus-per-task") || demand.has_option("cpus-per-gpu") ||
                             demand.has_option("ntasks-per-gpu");
  const bool some_idle =
      demand.used_gpus_per_node > 0 && demand.gpus > *demand.used_gpus_per_node * demand.nodes;
  return demand.under_slurm && demand.recorded && some_idle && !others_follow ? demand.used_gpus_per_node
                                                                              : std::nullopt;
}

bool cpus_can_be_judged(const Demand& demand, const Thresholds& limits) {
  const bool ran_its_course =
      demand.outcome == Outcome::completed || (demand.recorded && demand.outcome <= Outcome::timed_out);
  return is_judged(demand, limits) && ran_its_course && demand.busy_cpus;
}

}  // namespace

bool is_whole(const Demand& demand) {
  return demand.outcome == Outcome::completed && demand.scope <= Scope::component;
}

bool has_idle_nodes(const Demand& demand, const Thresholds& limits) {
  return cpus_can_be_judged(demand, limits) && demand.used_nodes && *demand.used_nodes < demand.nodes;
}

std::int64_t enough_cpus(const Demand& demand) {
  const auto tasks = static_cast<double>(demand.tasks.value_or(1));
  // A mean hides peaks, and a peak has some noise.
  const double cores = demand.is_serial        ? 1
                       : demand.task_peak_cpus ? 0.95 * *demand.task_peak_cpus
                                               : 1.25 * *demand.wanted_cpus / tasks;
  const double threads = cores <= 1 || asked_cpus(demand) < demand.cpus ? 1 : threads_per_core(demand);
  const double per_task = std::max({std::ceil(cores) * threads, cpus_for_memory(demand) / tasks, 1.0});
  return round_up(std::min(per_task, 1e6), 1) * demand.tasks.value_or(1);
}

bool has_idle_cores(const Demand& demand, const Thresholds& limits) {
  if (!cpus_can_be_judged(demand, limits) || has_idle_nodes(demand, limits) || was_given_whole_nodes(demand))
    return false;
  // CPUs beside a GPU that is not known to be fed may be needed to feed it.
  if (demand.gpus > 0 && demand.gpu_percent < Figure(limits.fed_gpu_percent)) return false;
  const double usable = usable_cpus(demand);
  if (usable < 2 || *demand.wanted_cpus >= usable * limits.idle_cores_percent / 100) return false;
  const bool tasks_wait =
      demand.tasks > 1 && !(demand.gpus > 0) &&
      *demand.wanted_cpus < 0.5 * *as_figure(demand.tasks) * limits.idle_cores_percent / 100;
  return enough_cpus(demand) < asked_cpus(demand) || (tasks_wait && cpus_for_memory(demand) < usable);
}

bool has_unused_memory(const Demand& demand, const Thresholds& limits) {
  const Reading enough_bytes = enough_memory_bytes(demand, limits);
  if (!is_judged(demand, limits) || demand.outcome != Outcome::completed || demand.scope >= Scope::command ||
      !enough_bytes || !demand.memory_bytes || !(demand.nodes_are_alike || demand.has_option("mem")))
    return false;
  return percent_of(as_figure(demand.memory_at_most_bytes), as_figure(demand.memory_bytes)) <
             Figure(limits.memory_unused_percent) &&
         as_figure(*demand.memory_bytes - *enough_bytes) > limits.least_unused_mib * mebibyte &&
         !demand.given_more_memory && !was_given_whole_nodes(demand) && !fills_its_nodes(demand) &&
         !has_default_memory(demand, limits);
}

bool has_unused_time(const Demand& demand, const Thresholds& limits) {
  if (!is_judged(demand, limits) || demand.outcome != Outcome::completed || demand.scope >= Scope::command ||
      demand.restarted || !demand.limit_s)
    return false;
  return *demand.elapsed_s < *demand.limit_s * limits.time_unused_percent / 100 &&
         *demand.limit_s - *as_figure(time_for(*demand.elapsed_s, limits)) > limits.least_unused_minutes * 60;
}

Figure longest_time_s(const Demand& demand, const Thresholds& limits) {
  const Figure of_partition_s = demand.partition ? as_seconds(demand.partition->longest_us) : std::nullopt;
  if (limits.longest_hours <= 0) return of_partition_s;
  return std::min(limits.longest_hours * 3600, of_partition_s.value_or(1e18));
}

Reading most_memory_bytes(const Demand& demand) {
  if (!demand.partition) return std::nullopt;
  Reading bytes;
  for (const Partition::NodeKind& kind : demand.partition->node_kinds)
    bytes = std::max(bytes, kind.memory_bytes);
  const Reading allowed_bytes = demand.partition->most_memory.per_node_bytes;
  return bytes && allowed_bytes ? std::min(bytes, allowed_bytes) : std::max(bytes, allowed_bytes);
}

Resizing resize(const Demand& demand, const Thresholds& limits, const Wishes& wishes) {
  Resizing resizing;
  if (demand.scope >= Scope::command) return resizing;
  if (is_whole(demand) && is_judged(demand, limits)) {
    resizing.layout = smaller_layout(demand, limits, wishes);
    if (wishes.fewer_gpus) resizing.gpus_per_node = fewer_gpus_per_node(demand);
  }
  resizing.memory_bytes = memory_to_ask(demand, limits, wishes, resizing);
  resizing.time_s = time_to_ask(demand, limits, wishes, resizing);
  return resizing;
}

bool depends_on_partition(const Demand& demand, const Thresholds& limits) {
  if (!demand.under_slurm || demand.partition_name.empty() || demand.scope == Scope::fragment) return false;
  if (demand.out_of_memory.runs > 0 || demand.out_of_time.runs > 0) return true;
  // What is no finding on a partition without defaults or SMT is none on any.
  Demand at_worst = demand;
  at_worst.partition.emplace().node_kinds = {{{}, {}, 1}};
  return has_idle_nodes(at_worst, limits) || has_idle_cores(at_worst, limits) ||
         has_unused_memory(at_worst, limits);
}

}  // namespace jobcard
