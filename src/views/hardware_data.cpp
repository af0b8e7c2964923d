#include "views/hardware_data.hpp"

#include <cmath>

#include "model/scan.hpp"
#include "views/record_data.hpp"

namespace jobcard {
namespace {

void put_gpu(TreeWriter& out, const GpuSummary& gpu, const MeanAndMax& memory_percent) {
  const auto& [least, mean, most] = gpu.figures;
  out.put("node", gpu.node);
  for (const Metric<GpuRecord>& metric : Catalogue<GpuRecord>::metrics) {
    if (metric.over_time == Reduce::key) continue;
    if (metric.text == &GpuRecord::pids) {
      out.list("pids", [&] {
        for (std::string_view rest = gpu.figures.mean.pids; !rest.empty();)
          out.put("", parse_integer(take_until(rest, ',')));
      });
    } else if (metric.over_time == Reduce::level) {
      out.object(key_of(metric), [&] {
        put_column(out, "min", metric, gpu.figures.minimum);
        put_column(out, "mean", metric, gpu.figures.mean);
        put_column(out, "max", metric, gpu.figures.maximum);
      });
    } else {
      put_column(out, key_of(metric), metric, mean);
    }
  }
  const Figure least_percent =
      percent_of(as_figure(least.memory_used_bytes), as_figure(mean.memory_total_bytes));
  out.object("memory_percent", [&] {
    out.put("min", least_percent);
    out.put("mean", memory_percent.mean);
    out.put("max", memory_percent.maximum);
  });
}

}  // namespace

void put_hardware(TreeWriter& out, const JobSummary& summary) {
  const MeterSummary& meters = summary.hardware.meters;
  out.object("gpu", [&] {
    out.put("memory_peak_bytes", summary.gpu.memory_peak_bytes);
    out.put("power_w", summary.gpu.power_w);
    out.put("multiprocessor_percent", summary.hardware.multiprocessor_percent);
    out.put("source", summary.gpu.source);
  });
  out.object("energy", [&] {
    out.put("joules", summary.energy.joules);
    out.put("source", summary.energy.source);
    out.put("scope", summary.energy.scope);
    out.put_flag("is_estimate", summary.energy.is_estimate);
    out.put("node_joules", meters.node_joules);
    out.put("node_power_w", meters.node_power_w);
    out.put("gpu_joules", meters.gpu_joules);
  });
  out.object("counters", [&] {
    out.put("cycles_per_instruction", meters.cycles_per_instruction);
    out.put("clock_ghz", meters.clock_ghz);
    out.put("uncore_clock_ghz", meters.uncore_clock_ghz);
    out.put("gflops_per_node", meters.gflops);
    out.put("memory_gb_per_s", meters.memory_gb_per_s);
    out.put("iteration_s", meters.iteration_s);
  });
}

void put_gpus(TreeWriter& out, const JobSummary& summary) {
  out.list("gpus", [&] {
    for (const GpuSummary& gpu : summary.hardware.gpus)
      out.object("", [&] { put_gpu(out, gpu, memory_percent_of(gpu.figures)); });
    for (const CommentedGpu& commented : summary.gpu.devices) {
      GpuSummary gpu{commented.node, {}};
      gpu.figures.mean.index = commented.index;
      if (commented.mean_percent)
        gpu.figures.mean.utilization_millipercent =
            std::llround(1000 * std::clamp(*commented.mean_percent, 0.0, 1e9));
      out.object("", [&] { put_gpu(out, gpu, {{}, commented.memory_max_percent}); });
    }
  });
}

}  // namespace jobcard
