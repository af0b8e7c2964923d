#pragma once

#include "sources/task_files.hpp"

namespace jobcard {

/// Counters that add up over the processes of a job.
struct Usage {
  std::int64_t cpu_us = 0;
  CpuUsage split;

  static Usage from(const CpuUsage& split) { return {split.user_us + split.system_us, split}; }

  void add(const Usage& other, std::int64_t sign = 1) {
    cpu_us += sign * other.cpu_us;
    add_counts(split, other.split, sign);
  }
  void raise_to(const Usage& other) {
    cpu_us = std::max(cpu_us, other.cpu_us);
    raise_counts(split, other.split);
  }
  [[nodiscard]] std::int64_t faults() const { return split.minor_faults + split.major_faults; }

  /// The part of `total_us` that was in user code. The split comes in ticks and the total does not.
  [[nodiscard]] std::int64_t user_part_us(std::int64_t total_us) const {
    if (split.system_us == 0) return total_us;
    const double share =
        static_cast<double>(split.user_us) / static_cast<double>(split.user_us + split.system_us);
    return static_cast<std::int64_t>(static_cast<double>(total_us) * share);
  }
};

}  // namespace jobcard
