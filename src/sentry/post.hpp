#pragma once

#include <sys/types.h>

#include "collector/questions.hpp"
#include "scheduler/job_environment.hpp"

namespace jobcard {

/// Where a `jobcard run` stands.
struct Post {
  std::optional<JobEnvironment> job;
  std::string job_folder;  ///< If the command is part of a whole job's recording.
  std::string step;        ///< If it is the first of a Slurm step's several tasks.
  std::string output;      ///< The folder that the user named.
  pid_t wrapper = 0;
  pid_t launcher = 0;  ///< If it is the first of several ranks.
  Reading ranks{};

  [[nodiscard]] bool has_own_collector() const { return job_folder.empty(); }
  /// Where the collector of this node listens. There is none on a login node.
  [[nodiscard]] std::string collector_socket() const;
};

/// For how long all nodes have been without progress. `here` is this node's word, if it has a collector.
/// The others are read from their files, which are up to ten seconds old.
std::int64_t stalled_everywhere_us(const Post& post, const std::optional<Standing>& here,
                                   std::int64_t since_unix_us);

}  // namespace jobcard
