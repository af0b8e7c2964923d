#include "collector/hardware_parts.hpp"

#include "model/counters.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_ended = 1024;
constexpr std::size_t most_ended_with_gpus = 32;

/// A step begins and ends between two looks.
MeterRecord meters_at(Reading time_us, const MeterRecord& before, MeterRecord after) {
  const std::int64_t length_us = after.time_us.value_or(0) - before.time_us.value_or(0);
  if (length_us <= 0) return after;
  const double left = std::clamp(
      static_cast<double>(after.time_us.value_or(0) - time_us.value_or(0)) / static_cast<double>(length_us),
      0.0, 1.0);
  for (const Metric<MeterRecord>& metric : Catalogue<MeterRecord>::metrics) {
    if (metric.over_time != Reduce::increase) continue;
    if (Reading& value = after.*metric.number)
      *value -= std::llround(left * static_cast<double>(*value - (before.*metric.number).value_or(0)));
  }
  return after;
}

double weight_of(const JobGpus::Fresh& gpu) {
  return static_cast<double>(std::max<std::int64_t>(gpu.stands_for_us, 1));
}

}  // namespace

HardwareParts::Stretch& HardwareParts::follow(const PartRecord& part, const MeterRecord& now,
                                              const std::vector<JobGpus::Fresh>& fresh) {
  const auto [entry, is_new] = open_.try_emplace(part.serial);
  Stretch& stretch = entry->second;
  if (is_new) {
    stretch.part = part.serial;
    stretch.at_start = meters_at(part.start_us, whole_.meters, now);
  }
  stretch.meters = counted_since(stretch.at_start, meters_at(part.time_us, whole_.meters, now));
  for (const JobGpus::Fresh& gpu : fresh) {
    // The first reading is of the time before the part.
    const auto [own, is_first] = stretch.gpus.try_emplace(gpu.record.serial, Gpu{gpu.record, {}});
    if (!is_first) own->second.window.add(gpu.record, weight_of(gpu));
  }
  for (const auto& [serial, gpu] : whole_.gpus)
    stretch.gpus.try_emplace(serial, Gpu{gpu.window.latest(), {}});
  return stretch;
}

void HardwareParts::update(const Sample& sample, const std::vector<JobGpus::Fresh>& fresh) {
  for (const PartRecord* part : sample.parts) follow(*part, sample.meters, fresh);
  for (const PartRecord& part : sample.ended_parts) {
    ended_.push_back(std::move(follow(part, sample.meters, fresh)));
    open_.erase(part.serial);
    if (ended_.size() > most_ended_with_gpus) ended_[ended_.size() - most_ended_with_gpus - 1].gpus.clear();
    if (ended_.size() > most_ended) ended_.pop_front();
  }
  whole_.meters = sample.meters;
  for (const JobGpus::Fresh& gpu : fresh)
    whole_.gpus[gpu.record.serial].window.add(gpu.record, weight_of(gpu));
}

void HardwareParts::add_to(Snapshot& snapshot) const {
  const auto add = [&](const Stretch& stretch) {
    snapshot.meters.emplace_back(stretch.meters).part = stretch.part;
    for (const auto& [serial, gpu] : stretch.gpus) {
      if (gpu.window.samples() == 0) continue;
      Spread<GpuRecord> spread = gpu.window.spread();
      snapshot.gpus.values.emplace_back(counted_since(gpu.before, std::move(spread.mean))).part =
          stretch.part;
      snapshot.gpus.minima.emplace_back(std::move(spread.minimum)).part = stretch.part;
      snapshot.gpus.maxima.emplace_back(std::move(spread.maximum)).part = stretch.part;
    }
  };
  add(whole_);
  for (const Stretch& stretch : ended_) add(stretch);
  for (const auto& [serial, stretch] : open_) add(stretch);
}

}  // namespace jobcard
