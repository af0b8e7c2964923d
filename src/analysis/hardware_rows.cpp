// Choosing and adding the stored rows of meters and GPUs.

#include <cmath>
#include <set>

#include "analysis/hardware.hpp"
#include "model/counters.hpp"
#include "model/word_set.hpp"

namespace jobcard {
namespace {

void add_levels(Rows<GpuRecord>& total, std::size_t at, const Rows<GpuRecord>& more, std::size_t from) {
  const double own_us = as_figure(total.values[at].span_us).value_or(0) + 1;
  const double more_us = as_figure(more.values[from].span_us).value_or(0) + 1;
  for (const Metric<GpuRecord>& metric : Catalogue<GpuRecord>::metrics) {
    const auto level = metric.number;
    if (metric.over_time != Reduce::level || !(more.values[from].*level)) continue;
    const Reading other = more.values[from].*level;
    Reading& mean = total.values[at].*level;
    const double share = std::clamp(more_us / (own_us + more_us), 0.0, 1.0);
    mean = mean ? *mean + std::llround(share * static_cast<double>(*other - *mean)) : other;
    Reading& least = total.minima[at].*level;
    if (!least || more.minima[from].*level < least) least = more.minima[from].*level;
    total.maxima[at].*level = std::max(total.maxima[at].*level, more.maxima[from].*level);
  }
}

/// Of the rows of one device at different times, it makes one.
void add_gpus(Rows<GpuRecord>& total, const Rows<GpuRecord>& more, const auto& is_wanted) {
  if (more.minima.size() != more.values.size() || more.maxima.size() != more.values.size()) return;
  for (std::size_t from = 0; from < more.values.size(); ++from) {
    const GpuRecord& row = more.values[from];
    if (!is_wanted(row.part)) continue;
    const auto same = std::find_if(total.values.begin(), total.values.end(),
                                   [&](const GpuRecord& known) { return known.id == row.id; });
    if (same == total.values.end()) {
      total.values.emplace_back(row).part.reset();
      total.minima.push_back(more.minima[from]);
      total.maxima.push_back(more.maxima[from]);
      continue;
    }
    add_levels(total, static_cast<std::size_t>(same - total.values.begin()), more, from);
    add_counters(*same, row);
    same->part.reset();
    add_words(same->pids, row.pids);
    add_words(same->throttle_causes, row.throttle_causes);
  }
}

template <class Record>
void scale_counters(Record& record, double factor) {
  for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
    if (metric.over_time != Reduce::increase) continue;
    if (Reading& value = record.*metric.number) value = std::llround(static_cast<double>(*value) * factor);
  }
}

/// The time that the files cover together, over the sum of their lengths.
double share_without_overlap(const std::vector<const Snapshot*>& files) {
  std::multiset<std::pair<double, double>> stretches_us;
  for (const Snapshot* file : files) {
    const double start_us = as_figure(file->run.start_unix_us).value_or(0);
    stretches_us.emplace(start_us, start_us + as_figure(file->meters.front().span_us).value_or(0));
  }
  double sum_us = 0;
  double covered_us = 0;
  double reached_us = 0;
  for (const auto& [start_us, end_us] : stretches_us) {
    sum_us += end_us - start_us;
    covered_us += std::max(end_us - std::max(start_us, reached_us), 0.0);
    reached_us = std::max(reached_us, end_us);
  }
  return std::clamp(ratio(covered_us, sum_us).value_or(1), 0.0, 1.0);
}

}  // namespace

void select_hardware(Snapshot& file, const std::vector<PartRecord>& parts) {
  std::set<Reading> serials;
  for (const PartRecord& part : parts) serials.insert(part.serial);
  const auto is_wanted = [&](Reading part) { return parts.empty() ? !part : part && serials.contains(part); };
  std::vector<MeterRecord> meters;
  for (const MeterRecord& row : file.meters) {
    if (!is_wanted(row.part)) continue;
    meters.resize(1);
    add_counters(meters.front(), row);
    meters.front().part.reset();
  }
  file.meters = std::move(meters);
  Rows<GpuRecord> gpus;
  add_gpus(gpus, file.gpus, is_wanted);
  file.gpus = std::move(gpus);
}

void merge_hardware(Snapshot& last, const std::vector<Snapshot>& files) {
  // A whole job's recordings follow one another, and hold whatever commands ran meanwhile.
  const bool is_whole_job = last.run.joined_us.has_value();
  std::vector<const Snapshot*> counted;
  for (const Snapshot& file : files) {
    if (!file.meters.empty() && (file.run.joined_us || !is_whole_job)) counted.push_back(&file);
  }
  if (counted.empty()) return;
  MeterRecord meters;
  Rows<GpuRecord> gpus;
  for (const Snapshot* file : counted) {
    add_counters(meters, file->meters.front());
    add_gpus(gpus, file->gpus, [](Reading) { return true; });
  }
  // Commands that ran at the same time each saw the whole node, but only their own processes and GPUs.
  if (const double share = is_whole_job ? 1 : share_without_overlap(counted); share < 1) {
    const MeterRecord added = meters;
    scale_counters(meters, share);
    for (const auto own : {&MeterRecord::job_cpu_us, &MeterRecord::job_user_us, &MeterRecord::counted_cpu_us,
                           &MeterRecord::kilocycles, &MeterRecord::kiloinstructions, &MeterRecord::megaflop})
      meters.*own = added.*own;
    meters.gpu_energy_mj.reset();
    for (GpuRecord& gpu : gpus.values) {
      scale_counters(
          gpu, std::clamp(ratio(as_figure(meters.span_us), as_figure(gpu.span_us)).value_or(1), 0.0, 1.0));
      add_known(meters.gpu_energy_mj, gpu.energy_mj);
    }
    meters.all_gpu_energy_mj = std::max(meters.all_gpu_energy_mj, meters.gpu_energy_mj);
  }
  last.meters = {meters};
  last.gpus = std::move(gpus);
}

}  // namespace jobcard
