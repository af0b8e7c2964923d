#pragma once
// Figures that sites, and `jobcard stop --comment`, leave in a job's comments.

#include <optional>
#include <string>
#include <vector>

#include "scheduler/accounting.hpp"

namespace jobcard {

struct CommentedGpu {
  std::string node;
  Reading index;
  std::optional<double> mean_percent;
  std::optional<double> memory_max_percent;
};

struct CommentedUsage {
  std::string source;  ///< Of the first two; empty without them.
  Reading cpu_us;
  Reading memory_peak_bytes;  ///< On the fullest node.
  Reading watched_us;         ///< How much of the job those two are from, if not all.
  std::string gpu_source;
  std::optional<double> gpu_percent;
  std::optional<double> gpu_power_w;
  Reading gpu_memory_bytes;
  std::vector<CommentedGpu> gpus;
};

/// Reads Aalto's JSON in Comment, jobstats' `JS1:` in AdminComment, and our own summary.
CommentedUsage read_comments(const AccountingRow& job);

/// Adds the CPU time, memory and `watched_us` of `usage` to a running job's comment, in place of any
/// that we left earlier.
Failure leave_summary(const std::string& job_id, const CommentedUsage& usage, std::int64_t patience_us);

}  // namespace jobcard
