#pragma once
// `jobcard start` in a job that the Slurm plugin records already.

#include "collector/plan.hpp"

namespace jobcard {

/// Where the plugin's collector on this node writes. Empty if there is none.
std::string folder_of_plugin(const std::string& raw_job_id);

/// Stands in for `collect_for_job`: passes orders on to the plugin's collector, and exits when that is told
/// to stop or nobody reads stdout any more.
[[noreturn]] void relay_to_plugin(const CollectorPlan& plan, bool orders_on_stdin);

}  // namespace jobcard
