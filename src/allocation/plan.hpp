#pragma once
// What `jobcard start` hands to the collector on each node, as one word of its command line.

#include <optional>
#include <string>

#include "collector/plan.hpp"
#include "scheduler/job_environment.hpp"

namespace jobcard {

struct AllocationPlan {
  JobComponent job;
  std::string name;
  std::string cluster;
  std::string folder;
  std::string hardware_root;
  std::string run_id;
  Reading attempt;
  Reading interval_us;
  Reading limit_us;
  /// Every node counts from the job's start by this one clock, so skew among theirs changes nothing.
  Reading start_unix_us;
  Reading age_us;
  Reading counters{};  ///< 0 if they are turned off.
};

/// Hexadecimal, which passes unchanged through srun, pdsh and a remote shell.
std::string to_word(std::string_view text);
std::string from_word(std::string_view word);

std::string encode_plan(const AllocationPlan& plan);
std::optional<AllocationPlan> decode_plan(std::string_view word);

/// The plan for this node, which is the job's `node_index`th if that is known.
CollectorPlan plan_for_node(const AllocationPlan& plan, Reading node_index);

}  // namespace jobcard
