#pragma once
// The metrics of GPUs, meters and counters, as model/catalogue.hpp has the rest.

#include <array>

#include "model/hardware_records.hpp"
#include "model/metric.hpp"

namespace jobcard {

template <>
struct Catalogue<GpuRecord> {
  using R = GpuRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::gpu;
  static constexpr std::string_view name = "gpu";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "When it was last read"},
      {2, "serial", &R::serial, number, key, "Tells apart a node's GPUs"},
      {3, "part", &R::part, number, key,
       "The serial of the part that the row is of; unknown for the whole recording"},
      {4, "id", &R::id, text, "Its UUID, or else its PCI address, with the number of a partition"},
      {5, "address", &R::address, text, "On the PCI bus, as sysfs writes it"},
      {6, "package", &R::package, text, "Alike in the dies, tiles and slices that have one power figure"},
      {7, "name", &R::name, text, "Vendor and model"},
      {8, "source", &R::source, text, "What it is read through"},
      {9, "index", &R::index, number, latest, "Among the node's GPUs"},
      {10, "numa_node", &R::numa_node, number, latest, "The nearest"},
      {11, "cpus_near", &R::cpus_near, cpu_list, "The nearest hardware threads"},
      {12, "pids", &R::pids, text, "The job's processes that used it, separated by commas"},
      {13, "span", &R::span_us, microseconds, increase, "How long it was watched"},
      {14, "utilization", &R::utilization_millipercent, millipercent, level, "Time in which any kernel ran"},
      {15, "utilization_is_awake", &R::utilization_is_awake, number, latest,
       "1 if that is only the time in which it was awake, an upper bound"},
      {16, "multiprocessor_activity", &R::multiprocessor_activity_millipercent, millipercent, level,
       "Multiprocessors that were busy"},
      {17, "occupancy", &R::occupancy_millipercent, millipercent, level,
       "Of the multiprocessors' room for warps or waves"},
      {18, "tensor_activity", &R::tensor_activity_millipercent, millipercent, level,
       "Time in which tensor cores were busy"},
      {19, "video_activity", &R::video_activity_millipercent, millipercent, level,
       "Time in which video engines were busy"},
      {20, "memory_activity", &R::memory_activity_millipercent, millipercent, level,
       "Time spent on memory traffic"},
      {21, "memory_used", &R::memory_used_bytes, bytes, level,
       "By all processes, without what the driver reserves"},
      {22, "memory_total", &R::memory_total_bytes, bytes, latest, "Of the device or slice"},
      {23, "job_memory", &R::job_memory_bytes, bytes, level, "By the job's processes"},
      {24, "visible_memory_used", &R::visible_memory_used_bytes, bytes, level,
       "Of the part that the host can map"},
      {25, "visible_memory_total", &R::visible_memory_total_bytes, bytes, latest, "The size of that part"},
      {26, "host_memory_used", &R::host_memory_used_bytes, bytes, level,
       "Host memory that it has mapped (GTT)"},
      {27, "host_memory_total", &R::host_memory_total_bytes, bytes, latest, "The most that it may map"},
      {28, "clock", &R::clock_khz, kilohertz, level, "Of its compute units"},
      {29, "memory_clock", &R::memory_clock_khz, kilohertz, level, "Of its memory"},
      {30, "soc_clock", &R::soc_clock_khz, kilohertz, level, "Of the rest of the chip"},
      {31, "temperature", &R::temperature_millidegrees, millidegrees, level, "Of the chip"},
      {32, "memory_temperature", &R::memory_temperature_millidegrees, millidegrees, level, "Of its memory"},
      {33, "voltage", &R::voltage_mv, millivolts, level, "Of its compute units"},
      {34, "power", &R::power_mw, milliwatts, level, "Its package's, divided among the job's GPUs in it"},
      {35, "power_cap", &R::power_cap_mw, milliwatts, latest, "Likewise"},
      {36, "energy", &R::energy_mj, millijoules, increase, "Likewise"},
      {37, "power_is_shared", &R::power_is_shared, number, latest,
       "1 if the package also has devices that are not the job's"},
      {38, "throttled", &R::throttled_millipercent, millipercent, level, "Time in which it lost speed"},
      {39, "throttle_causes", &R::throttle_causes, text, "All that were seen, separated by commas"},
      {40, "corrected_errors", &R::corrected_errors, number, increase, "By ECC"},
      {41, "uncorrected_errors", &R::uncorrected_errors, number, increase, "Found by ECC"},
      {42, "pcie_received", &R::pcie_received_bytes, bytes, increase, "From the host"},
      {43, "pcie_sent", &R::pcie_sent_bytes, bytes, increase, "To the host"},
      {44, "link_received", &R::link_received_bytes, bytes, increase,
       "From other GPUs, by NVLink, xGMI or Xe Link"},
      {45, "link_sent", &R::link_sent_bytes, bytes, increase, "To them"},
      {46, "selected", &R::selected, number, latest, "1 if the job may open it and no variable hides it"},
      {47, "package_devices", &R::package_devices, number, latest,
       "In its package, seen or not; unknown is 1"},
      {48, "memory_rises", &R::memory_rises, number, increase,
       "Times that its memory use passed its peak by 1% of the total"},
      {49, "impaired", &R::impaired_millipercent, millipercent, level,
       "Time in which it lost speed to heat or to a hardware signal"},
  });
};

template <>
struct Catalogue<MeterRecord> {
  using R = MeterRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::meter;
  static constexpr std::string_view name = "meter";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "When they were read"},
      {2, "part", &R::part, number, key,
       "The serial of the part that the row is of; unknown for the whole recording"},
      {3, "span", &R::span_us, microseconds, increase, "The time that the row covers"},
      {4, "node_cpus", &R::node_cpus, number, latest, "The node's hardware threads"},
      {5, "node_busy", &R::node_busy_us, microseconds, increase,
       "Their time outside idling, whoever used them"},
      {6, "job_cpu", &R::job_cpu_us, microseconds, increase, "The job's CPU time"},
      {7, "energy_source", &R::energy_source, text, "What the next three are from"},
      {8, "node_energy", &R::node_energy_mj, millijoules, increase, "Of the whole node, GPUs included"},
      {9, "module_energy", &R::module_energy_mj, millijoules, increase,
       "Of modules that hold processors, memory and GPUs"},
      {10, "processor_energy", &R::processor_energy_mj, millijoules, increase,
       "Of processor packages, and of memory where that has a meter"},
      {11, "energy_span", &R::energy_span_us, microseconds, increase, "The time that those three cover"},
      {12, "gpu_energy", &R::gpu_energy_mj, millijoules, increase, "Of the job's GPUs, each package once"},
      {13, "all_gpu_energy", &R::all_gpu_energy_mj, millijoules, increase,
       "Of all that could be read, whoever has them"},
      {14, "used_gpu_energy", &R::used_gpu_energy_mj, millijoules, increase,
       "Of the job's, while they were not idle"},
      {15, "gpu_span", &R::gpu_span_us, microseconds, increase,
       "Time in which their utilization was known, added over the job's GPUs"},
      {16, "gpu_busy", &R::gpu_busy_us, microseconds, increase, "The part of that in which a kernel ran"},
      {17, "gpu_memory_span", &R::gpu_memory_span_us, microseconds, increase,
       "Time in which their memory activity was known"},
      {18, "gpu_memory_busy", &R::gpu_memory_busy_us, microseconds, increase,
       "The part of that spent on memory traffic"},
      {19, "gpu_clock_span", &R::gpu_clock_span_us, microseconds, increase,
       "Time in which their clocks were known"},
      {20, "gpu_megacycles", &R::gpu_megacycles, number, increase, "Millions of their cycles in that time"},
      {21, "counted_cpu", &R::counted_cpu_us, microseconds, increase,
       "The job's time in user code that the next three cover"},
      {22, "kilocycles", &R::kilocycles, number, increase, "Thousands of processor cycles"},
      {23, "kiloinstructions", &R::kiloinstructions, number, increase, "Thousands of instructions"},
      {24, "megaflop", &R::megaflop, number, increase, "Millions of floating-point operations"},
      {25, "base_clock", &R::base_clock_khz, kilohertz, latest, "The processor's nominal frequency"},
      {26, "clock_span", &R::clock_span_us, microseconds, increase,
       "Busy time of the job's CPUs in which the kernel gave their frequency"},
      {27, "clock_megacycles", &R::clock_megacycles, number, increase,
       "Millions of cycles in that time, by that frequency"},
      {28, "memory_traffic", &R::memory_traffic_bytes, bytes, increase,
       "Through the node's memory controllers"},
      {29, "uncore_span", &R::uncore_span_us, microseconds, increase,
       "Time in which the uncore frequency was known"},
      {30, "uncore_megacycles", &R::uncore_megacycles, number, increase,
       "Millions of cycles of one uncore in that time"},
      {31, "infiniband_received", &R::infiniband_received_bytes, bytes, increase,
       "By the node, on InfiniBand, Omni-Path or RoCE"},
      {32, "infiniband_sent", &R::infiniband_sent_bytes, bytes, increase, "Likewise"},
      {33, "slingshot_received", &R::slingshot_received_bytes, bytes, increase, "By the node"},
      {34, "slingshot_sent", &R::slingshot_sent_bytes, bytes, increase, "Likewise"},
      {35, "lustre_read", &R::lustre_read_bytes, bytes, increase, "By the node"},
      {36, "lustre_written", &R::lustre_written_bytes, bytes, increase, "Likewise"},
      {37, "nfs_read", &R::nfs_read_bytes, bytes, increase, "By the node, from servers"},
      {38, "nfs_written", &R::nfs_written_bytes, bytes, increase, "By the node, to servers"},
      {39, "iterations", &R::iterations, number, increase,
       "Of the program's main loop, in one of its processes"},
      {40, "iteration_span", &R::iteration_span_us, microseconds, increase, "The time that those took"},
      {41, "iteration_source", &R::iteration_source, text,
       "`loop` if the program marks them, `MPI` if they are found in its calls"},
      {42, "job_user", &R::job_user_us, microseconds, increase, "The job's time in user code"},
      {43, "gpu_energy_span", &R::gpu_energy_span_us, microseconds, increase,
       "The time that the GPUs' energies cover"},
  });
};

}  // namespace jobcard
