#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/snapshot.hpp"
#include "recording/reader.hpp"

namespace jobcard {

/// A derived figure that may be unknown.
using Figure = std::optional<double>;

/// 100 × part / whole, if both are known and the whole is above zero.
Figure percent_of(Figure part, Figure whole);
inline Figure as_figure(Reading reading) {
  return reading ? Figure(static_cast<double>(*reading)) : std::nullopt;
}
inline Figure as_seconds(Reading microseconds) {
  return microseconds ? Figure(to_seconds(*microseconds)) : std::nullopt;
}

/// Every figure of a card, computed once. Views only choose and format.
struct JobSummary {
  struct Job {
    std::string name;
    std::string state;  ///< In Slurm's words.
    Figure elapsed_s;
    std::vector<std::string> partial_because;  ///< Empty if the job ran to its end and nothing is missing.
    Reading ranks;
  };
  /// Used over requested.
  struct Efficiency {
    Figure cpu_percent;
    Figure memory_percent;
    Figure time_percent;
  };
  struct Cpu {
    Figure used_s;
    Figure mean_cpus;
    Reading available;  ///< Hardware threads that the job could use.
    Figure available_percent;
    /// With several hardware threads to a core: the cores behind the CPUs that were requested, or
    /// else available, and CPU time over those.
    Figure cores;
    Figure core_percent;
  };
  struct Stretch {
    double end_s;
    Figure busy_cpus;
    Reading memory_peak_bytes;
  };

  Job job;
  Efficiency efficiency;
  Cpu cpu;
  Reading oom_kills;  ///< Unknown if kills in a shared cgroup may have been a neighbour's.
  Figure own_cpu_percent;
  std::vector<Stretch> timeline;
  Snapshot measured;  ///< Processes and threads in the order in which they were found.
};

/// `running` says that a recording without an ending is still being written.
JobSummary summarise(Recording recording, bool running);

}  // namespace jobcard
