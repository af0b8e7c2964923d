#pragma once

#include "collector/gpu_readers.hpp"
#include "collector/hardware_parts.hpp"
#include "collector/job_counters.hpp"
#include "collector/plan.hpp"
#include "sources/meters/meters.hpp"

namespace jobcard {

/// The GPUs, meters and counters of a look.
class HardwareSampler {
 public:
  HardwareSampler(const Roots& roots, const CollectorPlan& plan, std::vector<GapRecord>& gaps);

  GpuReaders& gpu_readers() { return readers_; }
  [[nodiscard]] const GpuReaders& gpu_readers() const { return readers_; }
  JobCounters& counters() { return counters_; }

  /// Comes last in a look. `node_cpus` are all of the node's.
  void sample(Look& look, const std::vector<const CpuRecord*>& node_cpus, bool last);

 private:
  std::int64_t start_monotonic_us_;
  std::vector<std::unique_ptr<Meter>> meters_;
  JobCounters counters_;
  GpuReaders readers_;
  JobGpus gpus_;
  HardwareParts parts_;
  MeterRecord first_;
  MeterRecord of_gpus_;
};

}  // namespace jobcard
