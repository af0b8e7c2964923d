#include "collector/gpu_progress.hpp"

#include <algorithm>
#include <utility>

#include "model/scan.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t idle_millipercent = 500;
constexpr std::int64_t full_millipercent = 98'000;
constexpr std::int64_t quiet_memory_millipercent = 2'000;
/// Of the power cap. Memory that is in use speaks for work, so then the power must be near idle.
constexpr std::int64_t low_power_percent = 35;
constexpr std::int64_t near_idle_power_percent = 25;
/// Of the power itself.
constexpr std::int64_t flat_power_percent = 8;

}  // namespace

GpuProgress::State GpuProgress::Device::judge(const GpuRecord& reading) {
  if (!reading.utilization_millipercent) return State::working;
  if (*reading.utilization_millipercent <= idle_millipercent) return State::idle;
  if (*reading.utilization_millipercent < full_millipercent || reading.power_mw <= Reading(0) ||
      !reading.power_cap_mw)
    return State::working;
  const std::int64_t power_mw = *reading.power_mw;
  least_mw = std::min(least_mw, power_mw);
  most_mw = std::max(most_mw, power_mw);
  if (most_mw - least_mw > most_mw / 100 * flat_power_percent) {
    least_mw = most_mw = power_mw;
    return State::working;
  }
  const bool uses_memory = reading.memory_activity_millipercent > Reading(quiet_memory_millipercent);
  const std::int64_t low_mw =
      *reading.power_cap_mw / 100 * (uses_memory ? near_idle_power_percent : low_power_percent);
  return power_mw <= low_mw ? State::stuck : State::working;
}

void GpuProgress::take_in(const std::vector<GpuRecord>& readings) {
  for (const GpuRecord& reading : readings) {
    Device& device = devices_[reading.id];
    const State before = std::exchange(device.state, device.judge(reading));
    device.pids = reading.pids;
    worked_ = worked_ || device.state != before;
  }
}

bool GpuProgress::take_verdict() {
  return std::exchange(worked_, false) || std::ranges::any_of(devices_, [](const auto& device) {
           return device.second.state == State::working;
         });
}

std::int64_t GpuProgress::stuck_for(pid_t pid) const {
  const bool users_are_known =
      std::ranges::any_of(devices_, [](const auto& device) { return !device.second.pids.empty(); });
  std::int64_t count = 0;
  for (const auto& [id, device] : devices_) {
    if (users_are_known && !list_contains(device.pids, std::to_string(pid))) continue;
    if (device.state != State::stuck) return 0;
    ++count;
  }
  return count;
}

std::int64_t GpuProgress::stuck() const {
  return std::count_if(devices_.begin(), devices_.end(),
                       [](const auto& device) { return device.second.state == State::stuck; });
}

Reading GpuProgress::most_stuck_power_mw() const {
  Reading most_mw;
  for (const auto& [id, device] : devices_) {
    if (device.state == State::stuck) most_mw = std::max(most_mw, Reading(device.most_mw));
  }
  return most_mw;
}

}  // namespace jobcard
