#pragma once

#include "analysis/summary.hpp"
#include "findings/thresholds.hpp"
#include "scheduler/partition.hpp"

namespace jobcard {

/// Asks Slurm's controller for what accounting does not keep, and only if the advice depends on it.
class Adviser {
 public:
  explicit Adviser(std::int64_t patience_us);

  /// For any number of jobs: each partition is asked about once.
  void add_partitions(JobSummary& summary, const Thresholds& limits);
  /// For the card of one job: also how it asked for memory.
  void prepare(JobSummary& summary, const Thresholds& limits);

 private:
  std::int64_t patience_us_;
  Partitions partitions_;
};

}  // namespace jobcard
