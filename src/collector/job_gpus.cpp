#include "collector/job_gpus.hpp"

#include <cmath>
#include <set>

#include "model/counters.hpp"
#include "model/word_set.hpp"

namespace jobcard {
namespace {

Reading scaled(Reading value, double factor) {
  return value ? Reading(std::llround(std::clamp(static_cast<double>(*value) * factor, 0.0, 1e17)))
               : std::nullopt;
}

/// From the counter, or else from the power at both ends. Nothing is known of a driver's long silence.
Reading energy_between_mj(const GpuRecord& before, const GpuRecord& after, std::int64_t length_us,
                          bool counter_moves) {
  constexpr std::int64_t longest_bridged_us = 30 * second_us;
  if (counter_moves && before.energy_mj && after.energy_mj)
    return std::max<std::int64_t>(*after.energy_mj - *before.energy_mj, 0);
  if (!after.power_mw || length_us > longest_bridged_us) return std::nullopt;
  return scaled(before.power_mw.value_or(*after.power_mw) + *after.power_mw, to_seconds(length_us) / 2);
}

void integrate(Reading& sum, Reading& span_us, Reading level, double factor, std::int64_t length_us) {
  if (!level) return;
  add_known(sum, scaled(level, factor * static_cast<double>(length_us)));
  add_known(span_us, length_us);
}

/// Running at the limit of power or current is what a well used GPU does.
Reading impaired_millipercent(const GpuRecord& reading) {
  const std::string& causes = reading.throttle_causes;
  return scaled(reading.throttled_millipercent,
                list_contains(causes, "heat") || list_contains(causes, "hardware") ? 1 : 0);
}

}  // namespace

Reading JobGpus::Device::count_memory_rises(const GpuRecord& reading) {
  if (!reading.memory_used_bytes || !reading.memory_total_bytes) return std::nullopt;
  if (*reading.memory_used_bytes > memory_at_rise_bytes + *reading.memory_total_bytes / 100) {
    memory_at_rise_bytes = *reading.memory_used_bytes;
    ++memory_rises;
  }
  return memory_rises;
}

/// A device cgroup may give each rank a GPU 0.
void JobGpus::number_devices() {
  std::map<std::pair<std::string, std::string>, Device*> by_address;
  std::set<Reading> indexes;
  for (auto& [id, device] : devices_) {
    if (!device.is_jobs) continue;
    by_address.emplace(std::pair(device.raw.address, id), &device);
    if (device.raw.index) indexes.insert(device.raw.index);
  }
  std::int64_t position = 0;
  for (auto& [key, device] : by_address) {
    device->index = indexes.size() == by_address.size() ? device->raw.index : position++;
    if (!device->serial) device->serial = ++serials_;
  }
}

std::int64_t JobGpus::count_in_package(const GpuRecord& member, bool only_the_jobs) const {
  if (member.package.empty()) return 1;
  return std::max<std::int64_t>(1, std::count_if(devices_.begin(), devices_.end(), [&](const auto& other) {
                                  return other.second.raw.package == member.package &&
                                         (other.second.is_jobs || !only_the_jobs);
                                }));
}

std::vector<JobGpus::Fresh> JobGpus::take_in(std::vector<GpuRecord> readings, std::int64_t start_monotonic_us,
                                             MeterRecord& meters) {
  bool has_new = false;
  for (GpuRecord& reading : readings) {
    add_known(reading.time_us, -start_monotonic_us);
    const auto [entry, is_new] = devices_.try_emplace(reading.id);
    Device& device = entry->second;
    // A reader that may open a device knows more of it.
    if (is_new || reading.selected > device.raw.selected) {
      device.raw = reading;
      device.first = {};
    }
    if (device.is_jobs || (reading.selected != 1 && reading.pids.empty())) continue;
    device.is_jobs = has_new = true;
  }
  if (has_new) number_devices();
  std::vector<Fresh> fresh;
  for (const GpuRecord& reading : readings) {
    Device& device = devices_[reading.id];
    // Each reader has its own origin for a counter, so a device stays with one.
    if (reading.serial != device.raw.serial) continue;
    Fresh next = advance(device, reading, meters);
    if (device.is_jobs) fresh.push_back(std::move(next));
  }
  return fresh;
}

JobGpus::Fresh JobGpus::advance(Device& device, const GpuRecord& reading, MeterRecord& meters) {
  const std::int64_t length_us =
      std::max<std::int64_t>(reading.time_us.value_or(0) - device.raw.time_us.value_or(0), 0);
  device.counter_moves =
      device.counter_moves || (device.raw.energy_mj && reading.energy_mj > device.raw.energy_mj);
  const Reading package_mj = energy_between_mj(device.raw, reading, length_us, device.counter_moves);
  device.raw = reading;
  if (package_mj)
    meters.gpu_energy_span_us = std::max(meters.gpu_energy_span_us, Reading(device.metered_us += length_us));
  add_known(meters.all_gpu_energy_mj,
            scaled(package_mj, 1.0 / static_cast<double>(count_in_package(reading, false))));
  if (!device.is_jobs) return {};

  const std::int64_t siblings = count_in_package(reading, true);
  const double share = 1.0 / static_cast<double>(siblings);
  const Reading own_mj = scaled(package_mj, share);
  add_known(device.energy_mj, own_mj);
  device.span_us += length_us;
  add_words(device.pids, reading.pids);
  add_words(device.throttle_causes, reading.throttle_causes);

  GpuRecord record = reading;
  count_from_first(reading, device.first, record);
  record.serial = device.serial;
  record.index = device.index;
  record.pids = device.pids;
  record.throttle_causes = device.throttle_causes;
  record.span_us = device.span_us;
  record.energy_mj = device.energy_mj;
  record.memory_rises = device.count_memory_rises(reading);
  record.impaired_millipercent = impaired_millipercent(reading);
  record.power_mw = scaled(reading.power_mw, share);
  if (!reading.power_mw && length_us > 0) record.power_mw = scaled(own_mj, 1 / to_seconds(length_us));
  record.power_cap_mw = scaled(reading.power_cap_mw, share);
  record.power_is_shared =
      std::max(reading.package_devices.value_or(1), count_in_package(reading, false)) > siblings ? 1 : 0;

  add_known(meters.gpu_energy_mj, own_mj);
  if (reading.utilization_millipercent)
    add_known(meters.used_gpu_energy_mj, scaled(own_mj, *reading.utilization_millipercent > 0 ? 1 : 0));
  integrate(meters.gpu_busy_us, meters.gpu_span_us, reading.utilization_millipercent, 1e-5, length_us);
  integrate(meters.gpu_memory_busy_us, meters.gpu_memory_span_us, reading.memory_activity_millipercent, 1e-5,
            length_us);
  integrate(meters.gpu_megacycles, meters.gpu_clock_span_us, reading.clock_khz, 1e-9, length_us);
  return {std::move(record), length_us};
}

}  // namespace jobcard
