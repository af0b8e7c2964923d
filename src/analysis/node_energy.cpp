#include "analysis/node_energy.hpp"

#include <algorithm>

#include "analysis/hardware.hpp"
#include "analysis/nodes.hpp"
#include "model/cpu_set.hpp"

namespace jobcard {
namespace {

Figure as_joules(Reading millijoules) { return ratio(as_figure(millijoules), 1000); }

Figure gpus_covered(const MeterRecord& meters) {
  return ratio(as_figure(meters.gpu_energy_span_us), as_figure(meters.span_us));
}

/// The job's part of what the node used beside its GPUs; nothing if the node was the job's alone.
Figure share_of_node(const Snapshot& node, const MeterRecord& meters) {
  constexpr double idle_weight = 1.0 / 3;  // An idle hardware thread, against a busy one.
  const double span_s = as_seconds(meters.span_us).value_or(0);
  const double node_cpus = as_figure(meters.node_cpus).value_or(0);
  const double job_busy = ratio(as_seconds(meters.job_cpu_us), span_s).value_or(0);
  const double node_busy = std::max(ratio(as_seconds(meters.node_busy_us), span_s).value_or(0), job_busy);
  const Figure given_cpus = node.run.job_id.empty() ? std::nullopt : as_figure(node.run.requested_cpus);
  const double allowed_cpus = CpuSet::parse(node.run.cpus_available).count();
  const bool has_neighbours = span_s >= 1 && node_busy - job_busy > std::max(0.75, node_cpus / 20);
  // Slurm may count cores and not threads, and need not confine a job to its CPUs.
  const bool has_all_cpus =
      given_cpus ? *given_cpus * (allowed_cpus >= node_cpus ? threads_per_core(node.cpus).value_or(1) : 1) >=
                       node_cpus
                 : allowed_cpus >= node_cpus;
  if (has_all_cpus && !has_neighbours) return std::nullopt;
  const double job_cpus = std::min(given_cpus.value_or(allowed_cpus), node_cpus);
  const auto weight = [](double busy, double cpus) {
    return busy + idle_weight * std::max(cpus - busy, 0.0);
  };
  const double own = weight(job_busy, job_cpus);
  return ratio(own, own + weight(node_busy - job_busy, node_cpus - job_cpus));
}

void join(std::string& known, const std::string& more) {
  if (!known.contains(more)) known.append(known.empty() ? "" : "; ").append(more);
}

}  // namespace

Figure filled_gpu_joules(const MeterRecord& meters, Reading MeterRecord::* millijoules) {
  return ratio(as_joules(meters.*millijoules), gpus_covered(meters));
}

NodeEnergy energy_of_node(const MeterRecord& meters) {
  const Figure covered = ratio(as_figure(meters.energy_span_us), as_figure(meters.span_us));
  const auto filled = [&](Reading millijoules) {
    return ratio(as_joules(millijoules), std::min(covered, Figure(1)));
  };
  const Figure gpu_joules = filled_gpu_joules(meters, &MeterRecord::all_gpu_energy_mj);
  NodeEnergy energy{{}, {}, meters.energy_source, "", covered && *covered < 0.9};
  if (const Figure whole =
          meters.node_energy_mj ? filled(meters.node_energy_mj) : filled(meters.module_energy_mj)) {
    energy.joules = whole;
    energy.without_gpus_joules = std::max(*whole - gpu_joules.value_or(0), 0.0);
    energy.scope = meters.node_energy_mj ? "whole nodes" : "processor and GPU modules";
  } else if (const Figure processors = filled(meters.processor_energy_mj)) {
    energy.joules = *processors + gpu_joules.value_or(0);
    energy.without_gpus_joules = processors;
    energy.scope = gpu_joules ? "processors and GPUs" : "processors only";
    if (gpu_joules) energy.source.append(", ").append(gpu_energy_source);
  } else if (gpu_joules > Figure(0)) {
    energy = {gpu_joules, {}, std::string(gpu_energy_source), "GPUs only"};
  }
  return energy;
}

EnergySummary summarise_energy(const std::vector<Snapshot>& nodes) {
  EnergySummary summary;
  std::size_t metered_nodes = 0;
  for (const Snapshot& node : nodes) {
    if (node.meters.empty()) continue;
    MeterRecord meters = node.meters.front();
    const Figure gpu_joules = filled_gpu_joules(meters, &MeterRecord::gpu_energy_mj);
    const bool holds_gpus = meters.node_energy_mj || meters.module_energy_mj;
    if (!holds_gpus) meters.all_gpu_energy_mj = meters.gpu_energy_mj;
    const NodeEnergy energy = energy_of_node(meters);
    const Figure share = energy.without_gpus_joules ? share_of_node(node, meters) : std::nullopt;
    Figure joules = product(energy.without_gpus_joules, share.value_or(1));
    if (energy.joules) add_known(joules, gpu_joules);
    if (!joules) continue;
    ++metered_nodes;
    add_known(summary.joules, joules);
    join(summary.source, energy.source);
    join(summary.scope, energy.scope);
    if (share) join(summary.estimated_because, "the job's part of a shared node, by its CPUs and their use");
    if (energy.has_gaps || (gpu_joules && !holds_gpus && gpus_covered(meters) < Figure(0.9)))
      join(summary.estimated_because, "time without readings is filled at the mean power");
    if (meters.all_gpu_energy_mj.value_or(0) > meters.gpu_energy_mj.value_or(0) * 101 / 100 + 1000)
      join(summary.estimated_because, "GPUs that are not the job's are taken off");
    if (std::ranges::any_of(node.gpus.values, [](const GpuRecord& gpu) { return gpu.power_is_shared == 1; }))
      join(summary.estimated_because, "a GPU shares its meter with one that is not the job's");
  }
  summary.is_estimate = !summary.estimated_because.empty();
  if (metered_nodes > 0 && metered_nodes < nodes.size())
    summary.scope +=
        ", on " + std::to_string(metered_nodes) + " of " + std::to_string(nodes.size()) + " nodes";
  return summary;
}

}  // namespace jobcard
