#pragma once
// What libexec/jobcard/jobcard-plugin does for spank.c, always as the job's user.

#include <string>

#include "model/units.hpp"

namespace jobcard {

/// A message socket to Slurm's side. Our first message says that we are ready, and our end that we are done.
inline constexpr int plugin_channel = 3;

/// Where in its step the program was started. The extern step has all of the job's nodes.
struct StepPlace {
  std::string raw_job_id;
  Reading node_index;
  Reading nodes;
  std::string step;
};

/// In the extern step, which lasts as long as the job but knows nothing of the user's wishes: waits to be
/// given a plan, and then records the node.
[[noreturn]] void keep_node(const StepPlace& place);

struct StepOrders {
  std::string wishes;  ///< With commas: record, whole-job, probe, card, job-card, step-cards, comment.
  std::string ear_prefix;
  std::string preloads;  ///< The tasks' LD_PRELOAD.
};

/// Beside a node's first task of any other step, with its variables and output: sees that the node is
/// recorded, and at the step's end saves and prints what was asked for.
void attend_step(const StepPlace& place, const StepOrders& orders);

}  // namespace jobcard
