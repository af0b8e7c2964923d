#pragma once

#include <string>
#include <vector>

#include "findings/diagnosis.hpp"

namespace jobcard {

struct Settings {
  std::string dir;
  std::int64_t interval_us = second_us;
  std::int64_t slurm_patience_us = 15 * second_us;
  bool quiet = false;
  bool probe = true;
  bool counters = true;
  std::string hardware_root;
  std::string database;  ///< A libpq connection string, or empty.
  Policy policy;

  std::vector<std::string> files;  ///< Those that were read.
  std::vector<Error> problems;     ///< What had to be ignored. A bad setting never stops a job.
};

/// The site's file, then the user's, then JOBCARD_* variables; each overrides those before it.
Settings load_settings();

struct JudgingOptions {
  std::optional<std::string> after_s;
  std::vector<std::string> silence;
};
Failure apply(const JudgingOptions& options, Policy& policy);

Result<std::int64_t> parse_interval(std::string_view seconds);

}  // namespace jobcard
