#pragma once
// Whether a request was too large or too small, and what would fit. The request rules and "Next time" share
// this, so that they cannot disagree.

#include "analysis/demand.hpp"
#include "findings/thresholds.hpp"

namespace jobcard {

struct TaskLayout {
  std::int64_t nodes;
  std::int64_t tasks;
  std::int64_t cpus_per_task;
};

/// What is unknown stays as it was.
struct Resizing {
  std::optional<TaskLayout> layout;
  Reading gpus_per_node;
  Reading memory_bytes;  ///< Per node.
  Reading time_s;
};

/// The changes that may be made, if the figures call for them.
struct Wishes {
  bool fewer_cpus = true;
  bool fewer_nodes = true;
  bool fewer_gpus = false;
  bool less_memory = true;
  bool more_memory = true;
  bool less_time = true;
  bool more_time = true;
};

/// Whether the figures are of all that the request was for.
bool is_whole(const Demand& demand);

bool has_idle_nodes(const Demand& demand, const Thresholds& limits);
bool has_idle_cores(const Demand& demand, const Thresholds& limits);
bool has_unused_memory(const Demand& demand, const Thresholds& limits);
bool has_unused_time(const Demand& demand, const Thresholds& limits);

/// The CPUs that would do for all tasks together. `demand` has idle cores.
std::int64_t enough_cpus(const Demand& demand);

/// Unknown if there is none, or if Slurm has not told.
Figure longest_time_s(const Demand& demand, const Thresholds& limits);
Reading most_memory_bytes(const Demand& demand);

/// The changes fit together: the memory and the time suit the CPUs that are left.
Resizing resize(const Demand& demand, const Thresholds& limits, const Wishes& wishes = {});

/// Whether the partition's limits or defaults could change any answer above.
bool depends_on_partition(const Demand& demand, const Thresholds& limits);

}  // namespace jobcard
