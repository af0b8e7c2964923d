#pragma once

#include "allocation/control.hpp"

namespace jobcard {

/// Orders for the control process itself. Its answer to any order is a warning, a NUL and the folder.
namespace order {
inline constexpr std::string_view keep = "keep";
inline constexpr std::string_view keep_to_end = "keep-to-end";  ///< Only a stop with a status then stops.
inline constexpr std::string_view hold = "hold";
inline constexpr std::string_view let_go = "let-go";
}  // namespace order

/// One for each component. `script_start_us` is since boot. Slurm is not asked if there is no patience for
/// it.
std::vector<AllocationPlan> make_plans(const JobEnvironment& job, const StartOptions& options,
                                       std::int64_t script_start_us);

/// Launches the collectors and serves `listener` until they have stopped. The process is detached, so
/// that a `wait` in the script does not wait for it.
void start_control_process(const JobEnvironment& job, const StartOptions& options, Descriptor listener);

}  // namespace jobcard
