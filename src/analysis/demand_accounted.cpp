// What a job needed, as far as accounting's sums and samples prove it.

#include <algorithm>
#include <set>

#include "analysis/demand_measure.hpp"

namespace jobcard {
namespace {

using Steps = std::vector<const AccountingRow*>;

/// The steps of srun, and what ran beside them: the script, and sessions that came in through ssh.
struct Work {
  Steps numbered;
  Steps beside;
  bool steps_overlap = false;
};

bool overlap(Steps steps, double elapsed_s) {
  std::ranges::sort(steps, [](const AccountingRow* left, const AccountingRow* right) {
    return std::tie(left->start_unix_s, left->end_unix_s) < std::tie(right->start_unix_s, right->end_unix_s);
  });
  Reading busy_until_s;
  double all_s = 0;
  for (const AccountingRow* step : steps) {
    if (step->start_unix_s && step->start_unix_s < busy_until_s) return true;
    busy_until_s = std::max(busy_until_s, step->end_unix_s);
    all_s += as_seconds(step->elapsed_us).value_or(1) - 1;  // Each is rounded.
  }
  return steps.size() > 1 && all_s > elapsed_s;
}

Work work_of(const AccountedPart& accounted, double elapsed_s) {
  if (!accounted.row.step().empty()) return {{&accounted.row}, {}};
  Work work;
  for (const AccountingRow& step : accounted.job.steps) {
    if (!is_own_step(step)) (parse_integer(step.step()) ? work.numbered : work.beside).push_back(&step);
  }
  work.steps_overlap = overlap(work.numbered, elapsed_s);
  return work;
}

/// mpirun starts one daemon on each node, and Slurm does not see the ranks below it.
bool hides_ranks(const AccountingRow& step) {
  return step.name.starts_with("hydra_") || list_contains("orted,prted,pmi_proxy", step.name);
}

Reading count_tasks(const Work& work) {
  Reading tasks = 1;
  for (const AccountingRow* step : work.numbered) {
    if (!step->tasks || hides_ranks(*step)) return std::nullopt;
    tasks = std::max(tasks, step->tasks);
  }
  return work.steps_overlap ? std::nullopt : tasks;
}

/// Slurm keeps the sum and the largest task, so this is as if the largest had been together.
Figure on_fullest_node_bytes(const AccountingRow& step, bool nodes_are_alike) {
  const Figure all_bytes = as_figure(memory_of_step(step));
  const std::int64_t nodes = step.nodes.value_or(1);
  if (nodes <= 1 || !step.tasks || !step.max_rss_bytes) return all_bytes;
  const std::int64_t tasks = nodes_are_alike ? (*step.tasks + nodes - 1) / nodes : *step.tasks - nodes + 1;
  return std::min(all_bytes, product(as_figure(step.max_rss_bytes), as_figure(tasks)));
}

Reading memory_at_most_bytes(const Work& work, const Demand& demand) {
  Figure bytes;
  for (const AccountingRow* step : work.numbered) {
    const Figure own_bytes = on_fullest_node_bytes(*step, demand.nodes_are_alike);
    // A step that Slurm never sampled may have been the large one.
    if (!own_bytes && as_seconds(step->elapsed_us) > product(demand.elapsed_s, 0.1)) return std::nullopt;
    if (work.steps_overlap) add_known(bytes, own_bytes);
    bytes = std::max(bytes, own_bytes);
  }
  for (const AccountingRow* step : work.beside) add_known(bytes, on_fullest_node_bytes(*step, true));
  return bytes && *bytes < 1e18 ? Reading(static_cast<std::int64_t>(*bytes)) : std::nullopt;
}

/// Ranks that were started through ssh are in no step, so nodes without one are idle only if the work that
/// Slurm did see is plainly of another kind.
Reading count_used_nodes(const Work& work, const Demand& demand, Reading cpu_us) {
  std::set<std::string_view> lists;
  std::int64_t nodes = 0;
  Reading in_steps_us;
  for (const AccountingRow* step : work.numbered) {
    if (step->node_list.empty() || lists.insert(step->node_list).second)
      nodes += step->nodes.value_or(demand.nodes);
    add_known(in_steps_us, cpu_of_step(*step));
  }
  const bool script_worked = percent_of(as_figure(in_steps_us), as_figure(cpu_us)) < Figure(90);
  if (nodes + (script_worked ? 1 : 0) >= demand.nodes) return demand.nodes;
  if (!script_worked) return nodes;
  const bool is_one_thread = work.numbered.empty() && demand.is_serial && demand.cpus >= 2 * demand.nodes;
  return is_one_thread ? Reading(1) : std::nullopt;
}

}  // namespace

void take_accounted_need(Demand& demand, const JobSummary& summary, const AccountedPart& accounted) {
  const Work work = work_of(accounted, demand.elapsed_s.value_or(0));
  demand.memory_at_most_bytes = memory_at_most_bytes(work, demand);
  if (demand.memory_at_most_bytes)
    demand.memory_at_most_bytes = std::max(demand.memory_at_most_bytes, summary.memory.peak_bytes);
  if (!accounted.use.cpu_us) return;
  demand.tasks = count_tasks(work);
  const Figure task_cpus = ratio(summary.cpu.mean_cpus, as_figure(demand.tasks));
  demand.is_serial = demand.is_steady = task_cpus > 0.85 && task_cpus < 1.02;
  demand.used_nodes = count_used_nodes(work, demand, accounted.use.cpu_us);
  if (demand.used_nodes) {
    demand.busy_cpus = demand.wanted_cpus = summary.cpu.mean_cpus;
  } else {
    demand.memory_at_most_bytes.reset();
  }
}

}  // namespace jobcard
