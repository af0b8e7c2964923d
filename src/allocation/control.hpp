#pragma once
// One process beside the job's script holds the launcher, and passes orders on to the collectors.

#include <optional>
#include <string>

#include "allocation/launchers.hpp"

namespace jobcard {

struct StartOptions {
  std::string store;
  std::string output{};  ///< A folder, instead of one in `store`.
  std::string hardware_root{};
  std::int64_t interval_us = second_us;
  std::int64_t slurm_patience_us = 0;
  bool counters = true;
  LauncherKind launcher = LauncherKind::srun;
  bool to_the_end = false;  ///< Whatever the script says.
  std::string hosts{};      ///< For pdsh, instead of the job's nodes.
};

/// A job's recording, from the side of its script.
class JobRecording {
 public:
  explicit JobRecording(std::string job_id) : job_id_(std::move(job_id)) {}

  /// Starts it unless it runs, and keeps it running until `stop`.
  void start(const JobEnvironment& job, const StartOptions& options);
  /// The same, but only until the last holder lets go or dies.
  void hold(const JobEnvironment& job, const StartOptions& options);
  void let_go();

  /// False if nothing is being recorded from this node.
  bool tell(std::string_view line);

  /// Where it is written, after `start`, `hold` or `tell`.
  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// What went wrong, once.
  std::string take_warning() { return std::exchange(warning_, {}); }

 private:
  void connect_or_start(const JobEnvironment& job, const StartOptions& options, std::string_view line);
  void exchange(const Descriptor& socket, std::string_view line);

  std::string job_id_;
  Descriptor held_;
  std::string folder_;
  std::string warning_;
};

}  // namespace jobcard
