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
  std::string gpu_source;
  std::optional<double> gpu_percent;
  std::optional<double> gpu_power_w;
  Reading gpu_memory_bytes;
  std::vector<CommentedGpu> gpus;
};

/// Reads Aalto's JSON in Comment, jobstats' `JS1:` in AdminComment, and our own summary.
CommentedUsage read_comments(const AccountingRow& job);

/// `comment` with our summary at its end, in place of any earlier one.
std::string with_our_summary(std::string comment, std::int64_t cpu_us, Reading memory_peak_bytes);

/// Adds our summary to a running job's comment.
Failure leave_summary(const std::string& job_id, std::int64_t cpu_us, Reading memory_peak_bytes,
                      std::int64_t patience_us);

}  // namespace jobcard
