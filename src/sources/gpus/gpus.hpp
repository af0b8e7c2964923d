#pragma once

#include <sys/types.h>

#include <memory>
#include <vector>

#include "model/hardware_records.hpp"
#include "model/records.hpp"
#include "sources/system_root.hpp"

namespace jobcard {

struct GpuProcess {
  pid_t pid;
  Reading memory_bytes;
};

/// One device, slice or partition. Any call may hang in a driver, so only a process of its own makes them.
class Gpu {
 public:
  Gpu() = default;
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  virtual ~Gpu() = default;

  /// Fills what it can of a copy of `identity`. A level is the mean since the last call where a counter gives
  /// that, and otherwise the present value. Counters have any origin, and never wrap or fall. Power, its cap
  /// and energy are the whole package's, in each of its devices. `throttle_causes` are the present ones.
  virtual void read(GpuRecord& record, std::int64_t now_us) = 0;

  /// Whoever uses it, if the driver tells. `job_pids` are for drivers that only tell of a given process.
  virtual std::vector<GpuProcess> processes(const std::vector<pid_t>& job_pids) = 0;

  /// `id`, `address`, `package`, `package_devices`, `name`, `source`, `index`, `numa_node`, `cpus_near`,
  /// `selected`.
  GpuRecord identity;
};

using Gpus = std::vector<std::unique_ptr<Gpu>>;

/// Every vendor's devices, selected or not. A driver that is there but fails is noted in `gaps`.
Gpus open_gpus(const SystemRoot& hardware, std::vector<GapRecord>& gaps);

/// Equal in processes for which `open_gpus` would select the same. It is quick, and calls no driver.
std::string describe_gpu_access(const SystemRoot& hardware);

}  // namespace jobcard
