#include "analysis/hardware.hpp"

#include <map>

#include "analysis/node_energy.hpp"
#include "model/counters.hpp"

namespace jobcard {
namespace {

Figure units(Reading thousandths) { return ratio(as_figure(thousandths), 1000); }
Figure over(Reading part, Reading whole) { return ratio(as_figure(part), as_figure(whole)); }

/// Of devices, each weighted by the time for which it was watched.
class Mean {
 public:
  void add(const MeanAndMax& more, double weight) {
    add_known(sum_, product(more.mean, weight));
    weight_ += more.mean ? weight : 0;
    maximum_ = std::max(maximum_, more.maximum);
  }
  [[nodiscard]] MeanAndMax figures() const { return {ratio(sum_, weight_), maximum_}; }

 private:
  Figure sum_;
  double weight_ = 0;
  Figure maximum_;
};

MeanAndMax level_of(const Spread<GpuRecord>& gpu, Reading GpuRecord::* thousandths) {
  return {units(gpu.mean.*thousandths), units(gpu.maximum.*thousandths)};
}

void add_up_gpus(HardwareSummary& hardware) {
  std::map<Reading, std::array<Mean, 4>> by_index;
  Mean multiprocessors;
  for (const auto& [node, gpu] : hardware.gpus) {
    const double weight = std::max(as_figure(gpu.mean.span_us).value_or(0), 1.0);
    auto& [utilization, memory, temperature, power] = by_index[gpu.mean.index];
    utilization.add(level_of(gpu, &GpuRecord::utilization_millipercent), weight);
    memory.add(memory_percent_of(gpu), weight);
    temperature.add(level_of(gpu, &GpuRecord::temperature_millidegrees), weight);
    power.add(level_of(gpu, &GpuRecord::power_mw), weight);
    multiprocessors.add(level_of(gpu, &GpuRecord::multiprocessor_activity_millipercent), weight);
  }
  for (const auto& [index, means] : by_index)
    hardware.gpus_by_index.push_back(
        {index, means[0].figures(), means[1].figures(), means[2].figures(), means[3].figures()});
  hardware.multiprocessor_percent = multiprocessors.figures().mean;
}

}  // namespace

MeanAndMax memory_percent_of(const Spread<GpuRecord>& gpu) {
  const Figure total_bytes = as_figure(gpu.mean.memory_total_bytes);
  return {percent_of(as_figure(gpu.mean.memory_used_bytes), total_bytes),
          percent_of(as_figure(gpu.maximum.memory_used_bytes), total_bytes)};
}

MeterSummary summarise_meters(std::span<const MeterRecord> rows) {
  MeterSummary summary;
  MeterRecord all;
  Figure metered_s;
  for (const MeterRecord& row : rows) {
    add_counters(all, row);
    const Figure joules = energy_of_node(row).joules;
    add_known(summary.node_joules, joules);
    if (joules) add_known(metered_s, as_seconds(row.span_us));
    add_known(summary.gpu_joules, filled_gpu_joules(row, &MeterRecord::gpu_energy_mj));
  }
  const Figure all_s = as_seconds(all.span_us);
  summary.span_s = ratio(all_s, static_cast<double>(rows.size()));
  summary.node_power_w = ratio(summary.node_joules, metered_s);
  const Figure with_gpus_s = as_seconds(all.gpu_energy_span_us);
  summary.all_gpu_power_w = ratio(units(all.all_gpu_energy_mj), with_gpus_s);
  summary.used_gpu_power_w = ratio(units(all.used_gpu_energy_mj), with_gpus_s);
  summary.gpu_percent = product(over(all.gpu_busy_us, all.gpu_span_us), 100);
  summary.gpu_memory_activity_percent = product(over(all.gpu_memory_busy_us, all.gpu_memory_span_us), 100);
  summary.gpu_clock_ghz = product(over(all.gpu_megacycles, all.gpu_clock_span_us), 1000);
  summary.cycles_per_instruction = over(all.kilocycles, all.kiloinstructions);
  summary.clock_ghz = over(all.kilocycles, all.counted_cpu_us);
  if (!summary.clock_ghz) summary.clock_ghz = product(over(all.clock_megacycles, all.clock_span_us), 1000);
  summary.base_clock_ghz = ratio(as_figure(all.base_clock_khz), 1e6);
  summary.uncore_clock_ghz = product(over(all.uncore_megacycles, all.uncore_span_us), 1000);
  // Counters may miss the start of threads, or be read less often than the rest.
  const Figure counted_share = over(all.counted_cpu_us, all.job_user_us);
  const auto in_all = [&](Reading count) {
    return counted_share >= Figure(0.25) ? ratio(as_figure(count), counted_share) : std::nullopt;
  };
  summary.gflops = ratio(ratio(in_all(all.megaflop), 1000), all_s);
  summary.gflops_per_w = ratio(summary.gflops, summary.node_power_w);
  summary.memory_gb_per_s = ratio(ratio(as_figure(all.memory_traffic_bytes), 1e9), all_s);
  summary.memory_bytes_per_instruction =
      ratio(as_figure(all.memory_traffic_bytes), product(in_all(all.kiloinstructions), 1000));
  summary.iteration_s = ratio(as_seconds(all.iteration_span_us), as_figure(all.iterations));
  return summary;
}

HardwareSummary summarise_hardware(const std::vector<Snapshot>& nodes) {
  HardwareSummary hardware;
  std::vector<MeterRecord> rows;
  std::size_t gpus = 0;
  for (const Snapshot& node : nodes) gpus += node.gpus.values.size();
  hardware.gpus.reserve(gpus);
  for (const Snapshot& node : nodes) {
    rows.insert(rows.end(), node.meters.begin(), node.meters.end());
    const auto first = std::ssize(hardware.gpus);
    for (std::size_t at = 0; at < node.gpus.values.size(); ++at)
      hardware.gpus.push_back(
          {node.run.node, {node.gpus.minima[at], node.gpus.values[at], node.gpus.maxima[at]}});
    std::stable_sort(hardware.gpus.begin() + first, hardware.gpus.end(),
                     [](const GpuSummary& left, const GpuSummary& right) {
                       return left.figures.mean.index < right.figures.mean.index;
                     });
  }
  for (const MeterRecord& row : rows) add_counters(hardware.totals, row);
  hardware.meters = summarise_meters(rows);
  add_up_gpus(hardware);
  return hardware;
}

}  // namespace jobcard
