#pragma once
// The command lines that reach every node of a job.

#include "allocation/plan.hpp"
#include "os/subprocess.hpp"

namespace jobcard {

/// What our step asks for until Slurm refuses it.
struct StepWishes {
  bool no_network = true;  ///< No share of Slingshot, which older releases do not know of.
  /// Left alone, a step gets only one task's GPUs, or none of an exclusive node's. Slurm refuses this if the
  /// job's nodes have different numbers.
  bool all_gpus = true;
};

enum class LauncherKind : std::uint8_t { srun, pdsh, this_node };

/// Before Slurm 22.05 even an overlapping step holds its CPUs against steps that do not ask to overlap,
/// so ours would make the application's srun wait for ever.
bool step_would_block_others(std::int64_t patience_us);

/// `group` is the component's number in a heterogeneous job.
Invocation launch_with_srun(const AllocationPlan& plan, Reading group, StepWishes wishes);
Invocation launch_with_pdsh(const AllocationPlan& plan);
Invocation launch_on_this_node(const AllocationPlan& plan);

/// Runs `command` once on each node of a running job, from inside or outside it.
Invocation visit_with_srun(const std::string& raw_job_id, std::int64_t nodes,
                           const std::vector<std::string>& command);

/// pdsh passes no input on, so each order takes a call of its own.
Invocation order_with_pdsh(const AllocationPlan& plan, std::string_view numbered_order);

}  // namespace jobcard
