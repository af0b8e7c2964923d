// What a job needed, from a recording of all of it.

#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/demand_measure.hpp"
#include "analysis/nodes.hpp"

namespace jobcard {
namespace {

bool any_process(const JobSummary& summary, const auto& holds) {
  return std::any_of(summary.nodes.begin(), summary.nodes.end(), [&](const Snapshot& node) {
    return std::any_of(node.processes.begin(), node.processes.end(), holds);
  });
}

/// Mapped files are not counted as needed, but a program that works on them crawls without room for them.
Reading memory_at_most_bytes(const JobSummary& summary) {
  const auto was_swapped = [](const ProcessRecord& process) { return process.swap_bytes > 16 * mebibyte; };
  if (summary.memory.at_least || !summary.memory.peak_bytes || any_process(summary, was_swapped))
    return std::nullopt;
  Reading most_bytes = summary.memory.peak_bytes;
  for (const Snapshot& node : summary.nodes) {
    Reading bytes = node.job.memory_peak_bytes;
    add_known(bytes, node.job_levels.maximum.mapped_file_bytes);
    most_bytes = std::max(most_bytes, bytes);
  }
  return most_bytes;
}

void take_gpus(Demand& demand, const JobSummary& summary, std::map<std::string_view, std::int64_t>& used) {
  for (const auto& [node, gpu] : summary.hardware.gpus) {
    const Reading most_millipercent = gpu.maximum.utilization_millipercent;
    used[node] += !most_millipercent || *most_millipercent >= 1000 ? 1 : 0;
    demand.used_gpus_per_node = std::max(demand.used_gpus_per_node, Reading(used[node]));
  }
}

void take_nodes(Demand& demand, const JobSummary& summary) {
  std::map<std::string_view, std::int64_t> used_gpus;
  take_gpus(demand, summary, used_gpus);
  Reading busiest_us;
  for (const Snapshot& node : summary.nodes) busiest_us = std::max(busiest_us, node.job.cpu_us);
  Reading wanted_us = busiest_us;
  add_known(wanted_us, summary.measured.job.wait_us);
  const bool any_worked = ratio(as_seconds(wanted_us), demand.elapsed_s) > 0.2;
  const std::int64_t little_bytes = std::max(summary.memory.peak_bytes.value_or(0) / 10, 64 * mebibyte);
  std::set<std::int64_t> ranks;
  for (const Snapshot& node : summary.nodes) {
    if (any_worked && node.job.cpu_us && *node.job.cpu_us < *busiest_us / 50 &&
        node.job.memory_peak_bytes < little_bytes && used_gpus[node.run.node] == 0 && node.ranks.empty()) {
      demand.idle_node_names.push_back(node.run.node);
      continue;
    }
    for (const ProcessRecord& process : node.processes) {
      if (process.rank) ranks.insert(*process.rank);
    }
  }
  demand.used_nodes = demand.nodes - std::ssize(demand.idle_node_names);
  const Reading seen =
      demand.idle_node_names.empty() ? std::max(summary.job.ranks, demand.tasks) : std::ssize(ranks);
  // Ranks beyond Slurm's tasks were started by those, as torchrun does.
  const RunRecord& run = summary.measured.run;
  const Reading most = run.step.empty() ? demand.asked_tasks : run.ranks_launched;
  demand.tasks = std::max<std::int64_t>(std::min(seen.value_or(1), most.value_or(INT64_MAX)), 1);
}

bool is_task_farm(const JobSummary& summary) {
  for (const Snapshot& node : summary.nodes) {
    std::vector<std::pair<Reading, Reading>> spans_us;
    for (const PartRecord& part : node.parts) {
      if (part.kind == static_cast<std::int64_t>(PartKind::step) && parse_integer(part.name))
        spans_us.emplace_back(part.start_us, part.time_us);
    }
    std::ranges::sort(spans_us);
    // The end of a step is noticed at the next sample.
    const std::int64_t slack_us = 2 * node.run.interval_us.value_or(second_us);
    const auto overlaps = [&](const auto& first, const auto& next) {
      return next.first.value_or(0) + slack_us < first.second;
    };
    if (std::ranges::adjacent_find(spans_us, overlaps) != spans_us.end()) return true;
  }
  return false;
}

/// Without the last stretch if it is short, since CPU time comes in ticks.
double peak_cpus(const JobSummary& summary) {
  double peak = summary.cpu.mean_cpus.value_or(0);
  double begin_s = 0;
  for (const JobSummary::Stretch& stretch : summary.timeline) {
    if (stretch.end_s - begin_s > 0.3) peak = std::max(peak, stretch.busy_cpus.value_or(0));
    begin_s = stretch.end_s;
  }
  return peak;
}

/// Accounting may know of more, which no thread has.
Figure recorded_cpu_s(const JobSummary& summary) { return as_seconds(summary.measured.job.cpu_us); }

/// Shares of the job's CPU time.
struct ThreadShares {
  Figure of_busiest;  ///< One thread for each task.
  Figure of_steady;   ///< Threads that wanted a CPU for most of their lives.
};

ThreadShares thread_shares(const JobSummary& summary, std::int64_t tasks) {
  std::vector<double> times_s;
  double steady_s = 0;
  for (const Snapshot& node : summary.nodes) {
    for (const ThreadRecord& thread : node.threads) {
      const double cpu_s = times_s.emplace_back(as_seconds(thread.cpu_us).value_or(0));
      const double life_s = as_seconds(thread.time_us).value_or(0) - as_seconds(thread.start_us).value_or(0);
      if (cpu_s + as_seconds(thread.wait_us).value_or(0) >= 0.75 * life_s) steady_s += cpu_s;
    }
  }
  const auto end = times_s.begin() + std::min(tasks, std::ssize(times_s));
  std::nth_element(times_s.begin(), end, times_s.end(), std::greater<>());
  return {ratio(std::accumulate(times_s.begin(), end, 0.0), recorded_cpu_s(summary)),
          ratio(steady_s, recorded_cpu_s(summary))};
}

void take_cpus(Demand& demand, const JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  Figure wanted_s = recorded_cpu_s(summary);
  add_known(wanted_s, std::max(as_seconds(job.wait_us), as_seconds(job.throttled_us)));
  const double pressure = ratio(wanted_s, recorded_cpu_s(summary)).value_or(1);
  demand.busy_cpus = summary.cpu.mean_cpus;
  demand.wanted_cpus = product(demand.busy_cpus, pressure);
  if (!demand.busy_cpus || !demand.tasks) return;

  Reading busiest_us;
  for (const Snapshot& node : summary.nodes) {
    for (const ProcessRecord& process : node.processes) busiest_us = std::max(busiest_us, process.cpu_us);
  }
  const double busiest_share = std::clamp(ratio(as_seconds(busiest_us), recorded_cpu_s(summary)).value_or(0),
                                          1 / static_cast<double>(*demand.tasks), 1.0);
  demand.task_peak_cpus = peak_cpus(summary) * pressure * busiest_share;
  const ThreadShares shares = thread_shares(summary, *demand.tasks);
  demand.is_steady = shares.of_busiest > 0.9 || shares.of_steady > 0.9;
  demand.is_serial = shares.of_busiest > 0.9 || (demand.is_steady && demand.task_peak_cpus < 1.2);
}

}  // namespace

void take_recorded_need(Demand& demand, const JobSummary& summary) {
  // What it starts elsewhere runs outside the job, unless the site has Slurm adopt it.
  const auto is_ssh = [](const ProcessRecord& process) { return list_contains("ssh,rsh", process.name); };
  if (demand.nodes > 1 && any_process(summary, is_ssh)) return;
  demand.threads_per_core = threads_per_core(summary.nodes.front().cpus).value_or(1);
  demand.memory_at_most_bytes = memory_at_most_bytes(summary);
  take_nodes(demand, summary);
  if (is_task_farm(summary)) demand.tasks.reset();
  take_cpus(demand, summary);
}

}  // namespace jobcard
