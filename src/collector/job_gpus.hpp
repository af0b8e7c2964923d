#pragma once

#include <map>
#include <vector>

#include "model/hardware_records.hpp"

namespace jobcard {

/// Turns the readers' readings into the job's GPUs: each device once, each package's power once, and counters
/// from when a device became the job's.
class JobGpus {
 public:
  struct Fresh {
    GpuRecord record;
    std::int64_t stands_for_us;
  };

  /// Returns what is new of the job's devices, and adds to the GPU counters of `meters`.
  std::vector<Fresh> take_in(std::vector<GpuRecord> readings, std::int64_t start_monotonic_us,
                             MeterRecord& meters);

 private:
  struct Device {
    bool is_jobs = false;
    bool counter_moves = false;  ///< Some energy counters stand still for good.
    Reading serial;
    Reading index;
    GpuRecord raw;  ///< Its last reading.
    GpuRecord first;
    std::string pids;
    std::string throttle_causes;
    std::int64_t span_us = 0;
    std::int64_t metered_us = 0;
    Reading energy_mj;
    std::int64_t memory_at_rise_bytes = 0;
    std::int64_t memory_rises = 0;

    Reading count_memory_rises(const GpuRecord& reading);
  };

  void number_devices();
  [[nodiscard]] std::int64_t count_in_package(const GpuRecord& member, bool only_the_jobs) const;
  Fresh advance(Device& device, const GpuRecord& reading, MeterRecord& meters);

  std::map<std::string, Device> devices_;  ///< By id.
  std::int64_t serials_ = 0;
};

}  // namespace jobcard
