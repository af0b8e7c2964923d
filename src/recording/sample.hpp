#pragma once

#include <functional>
#include <vector>

#include "model/snapshot.hpp"

namespace jobcard {

/// The most that a killed job may lose. Samples are never further apart, whatever the interval.
inline constexpr std::int64_t flush_period_us = 10 * second_us;

/// One look at the node. The pointers hold until the next look.
struct Sample {
  JobRecord job;
  NodeRecord node;
  /// The most memory needed since the last sample, which may be more than at either.
  Reading memory_peak_since_last_bytes;
  std::vector<const CpuRecord*> cpus;  ///< Those that the job may use.
  std::vector<const ProcessRecord*> processes;
  std::vector<const ThreadRecord*> threads;
  std::vector<const ThreadRecord*> changed_threads;
  std::vector<const PartRecord*> parts;
  std::vector<PartRecord> ended_parts;
  std::vector<ProcessRecord> ended_processes;
  std::vector<ThreadRecord> ended_threads;
  std::vector<RankRecord> ranks;  ///< Those that ran since the last look.
  MeterRecord meters;
  std::vector<GpuRecord> gpus;  ///< The readings since the last look.
  std::function<void(Snapshot&)> add_hardware;
  /// Adds the profiles of the whole run, which are too dear to gather at every look. It may be empty.
  std::function<void(Snapshot&)> add_profiles;
};

}  // namespace jobcard
