#pragma once
// What is recorded of GPUs and of meters and counters. model/hardware_catalogue.hpp describes every member.

#include <string>

#include "model/units.hpp"

namespace jobcard {

/// A device, or a slice or partition of one.
struct GpuRecord {
  Reading time_us;
  Reading serial;
  Reading part;
  std::string id;
  std::string address;
  std::string package;
  std::string name;
  std::string source;
  Reading index;
  Reading numa_node;
  std::string cpus_near;
  std::string pids;
  Reading span_us;
  Reading utilization_millipercent;
  Reading utilization_is_awake;
  Reading multiprocessor_activity_millipercent;
  Reading occupancy_millipercent;
  Reading tensor_activity_millipercent;
  Reading video_activity_millipercent;
  Reading memory_activity_millipercent;
  Reading memory_used_bytes;
  Reading memory_total_bytes;
  Reading job_memory_bytes;
  Reading visible_memory_used_bytes;
  Reading visible_memory_total_bytes;
  Reading host_memory_used_bytes;
  Reading host_memory_total_bytes;
  Reading clock_khz;
  Reading memory_clock_khz;
  Reading soc_clock_khz;
  Reading temperature_millidegrees;
  Reading memory_temperature_millidegrees;
  Reading voltage_mv;
  Reading power_mw;
  Reading power_cap_mw;
  Reading energy_mj;
  Reading power_is_shared;
  Reading throttled_millipercent;
  std::string throttle_causes;
  Reading corrected_errors;
  Reading uncorrected_errors;
  Reading pcie_received_bytes;
  Reading pcie_sent_bytes;
  Reading link_received_bytes;
  Reading link_sent_bytes;
  Reading selected;
  Reading package_devices;
  Reading memory_rises;
  Reading impaired_millipercent;
};

/// A node's meters and counters. Means are kept as sums over time, so that any stretch has its own by
/// subtraction.
struct MeterRecord {
  Reading time_us;
  Reading part;
  Reading span_us;
  Reading node_cpus;
  Reading node_busy_us;
  Reading job_cpu_us;
  std::string energy_source;
  Reading node_energy_mj;
  Reading module_energy_mj;
  Reading processor_energy_mj;
  Reading energy_span_us;
  Reading gpu_energy_mj;
  Reading all_gpu_energy_mj;
  Reading used_gpu_energy_mj;
  Reading gpu_span_us;
  Reading gpu_busy_us;
  Reading gpu_memory_span_us;
  Reading gpu_memory_busy_us;
  Reading gpu_clock_span_us;
  Reading gpu_megacycles;
  Reading counted_cpu_us;
  Reading kilocycles;
  Reading kiloinstructions;
  Reading megaflop;
  Reading base_clock_khz;
  Reading clock_span_us;
  Reading clock_megacycles;
  Reading memory_traffic_bytes;
  Reading uncore_span_us;
  Reading uncore_megacycles;
  Reading infiniband_received_bytes;
  Reading infiniband_sent_bytes;
  Reading slingshot_received_bytes;
  Reading slingshot_sent_bytes;
  Reading lustre_read_bytes;
  Reading lustre_written_bytes;
  Reading nfs_read_bytes;
  Reading nfs_written_bytes;
  Reading iterations;
  Reading iteration_span_us;
  std::string iteration_source;
  Reading job_user_us;
  Reading gpu_energy_span_us;
};

}  // namespace jobcard
