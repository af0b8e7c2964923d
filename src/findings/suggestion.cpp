#include "findings/suggestion.hpp"

#include <algorithm>

#include "findings/request_lines.hpp"

namespace jobcard {
namespace {

/// Once these are mended, the job may well use the CPUs that it left idle.
constexpr std::string_view reasons_to_keep_cpus =
    "starved-gpu,threads-share-cpu,oversubscribed,cpu-throttled,mpi-imbalance,"
    "thread-imbalance,serial-phase,slow-node,paging,suspected-hang";

constexpr std::string_view reasons_to_keep_nodes =
    "starved-gpu,threads-share-cpu,oversubscribed,suspected-hang";

Wishes wishes_after(std::span<const std::string_view> found_ids, std::span<const Finding> shown) {
  const auto found = [&](std::string_view ids) {
    return std::ranges::any_of(found_ids, [&](std::string_view id) { return list_contains(ids, id); });
  };
  const auto shows = [&](std::string_view ids) {
    return std::ranges::any_of(shown, [&](const Finding& one) { return list_contains(ids, one.id); });
  };

  return {.fewer_cpus = shows("idle-cores,idle-nodes") && !found(reasons_to_keep_cpus),
          .fewer_nodes = shows("idle-nodes") && !found(reasons_to_keep_nodes),
          .fewer_gpus = shows("idle-gpu") && !found("ranks-share-gpu,starved-gpu,gpu-memory-full"),
          .less_memory = !found("paging") && found("memory-unused") == shows("memory-unused"),
          .more_memory = found("out-of-memory"),
          .less_time = shows("time-unused"),
          .more_time = found("time-limit") && !found("suspected-hang")};
}

/// What a finding calls for, with whatever must change along with it.
Resizing part_for(std::string_view id, const Demand& demand, const Resizing& all) {
  if (list_contains("time-unused,time-limit", id)) return {{}, {}, {}, all.time_s};
  const Reading longer_s = as_figure(all.time_s) > demand.limit_s ? all.time_s : std::nullopt;
  const bool of_memory = list_contains("memory-unused,out-of-memory", id) && all.memory_bytes;
  if (of_memory && !((all.layout || all.gpus_per_node) && memory_follows_layout(demand)))
    return {{}, {}, all.memory_bytes, {}};
  const bool of_cpus = list_contains("idle-cores,idle-nodes", id) && all.layout;
  if (!of_memory && !of_cpus && !(id == "idle-gpu" && all.gpus_per_node)) return {};
  const bool memory_stays = !demand.under_slurm || demand.has_option("mem");
  return {all.layout, all.gpus_per_node, memory_stays ? std::nullopt : all.memory_bytes, longer_s};
}

void append(std::vector<std::string>& lines, const std::vector<std::string>& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

void finish_advice(Finding& finding, const Wishes& wishes) {
  if (!finding.paste.empty() && finding.advice.ends_with('.')) finding.advice.back() = ':';
  if ((finding.id == "idle-cores" && !wishes.fewer_cpus) ||
      (finding.id == "idle-nodes" && !wishes.fewer_nodes))
    finding.advice = "Keep the request until the other findings are mended: the job may use more then.";
  if (finding.id == "memory-unused" && !wishes.less_memory)
    finding.advice = "Keep the request while the job is paging.";
  if (finding.id == "time-limit" && !wishes.more_time)
    finding.advice = "More time will not help a job that hangs.";
}

}  // namespace

Suggestion suggest(const JobSummary& job, std::span<const std::string_view> found_ids,
                   std::span<Finding> shown, const Thresholds& limits) {
  const Wishes wishes = wishes_after(found_ids, shown);
  Suggestion suggestion;
  Reading cpus;
  bool cpus_change = false;
  for (const Demand& demand : job.demands) {
    const Resizing resizing = resize(demand, limits, wishes);
    append(suggestion.lines, request_lines(demand, resizing));
    for (Finding& finding : shown) {
      // That rule does not know in which terms the job asked for GPUs.
      if (finding.id == "idle-gpu" && resizing.gpus_per_node) finding.paste.clear();
      append(finding.paste, request_lines(demand, part_for(finding.id, demand, resizing)));
    }
    const auto& layout = resizing.layout;
    add_known(cpus, layout ? layout->tasks * layout->cpus_per_task : demand.cpus);
    cpus_change = cpus_change || layout;
    if (resizing.gpus_per_node)
      add_known(suggestion.gpus, *resizing.gpus_per_node * (layout ? layout->nodes : demand.nodes));
    suggestion.memory_bytes = std::max(suggestion.memory_bytes, resizing.memory_bytes);
    suggestion.time_s = std::max(suggestion.time_s, as_figure(resizing.time_s));
  }
  if (cpus_change) suggestion.cpus = cpus;
  for (Finding& finding : shown) finish_advice(finding, wishes);
  return suggestion;
}

}  // namespace jobcard
