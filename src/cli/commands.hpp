#pragma once
// The commands, each with the options that main.cpp reads for it. They return the exit status.

#include <optional>
#include <string>

namespace jobcard {

/// As env, timeout and nice do, `run` keeps its own mistakes apart from the command's statuses.
inline constexpr int run_usage_status = 125;

struct RunOptions {
  char* const* command = nullptr;
  std::optional<std::string> output;
  std::optional<std::string> interval;
  std::optional<std::string> cpus;
  std::optional<std::string> memory;
  std::optional<std::string> time;
  bool quiet = false;
};
int run_command(const RunOptions& options);

struct ReportOptions {
  std::string recording;
  std::string format = "text";
  bool threads = false;
};
int report_command(const ReportOptions& options);

int doctor_command();

}  // namespace jobcard
