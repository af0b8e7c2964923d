#include "allocation/launchers.hpp"

#include "model/scan.hpp"
#include "os/environment.hpp"
#include "scheduler/columns.hpp"
#include "scheduler/slurm_command.hpp"

namespace jobcard {
namespace {

/// The Slurm plugin leaves such a step alone.
constexpr const char* own_step_mark = "JOBCARD_OWN_STEP=1";

/// srun takes the job's own options from its variables: tasks per node, GPUs per task, output files,
/// prologs. None of that is meant for us, so it gets only what finds the job.
bool finds_the_job(std::string_view name) {
  if (!name.starts_with("SLURM_") && !name.starts_with("SRUN_")) return name != "LD_PRELOAD";
  name = name.substr(0, name.find("_HET_GROUP_"));
  return list_contains(
      "SLURM_CONF,SLURM_CONF_SERVER,SLURM_JWT,SLURM_CLUSTER_NAME,SLURM_WORKING_CLUSTER,SLURM_JOB_ID,SLURM_"
      "JOBID,"
      "SLURM_HET_SIZE,SLURM_NODE_ALIASES,SLURM_STEPMGR,SLURM_SACK_SOCKET",
      name);
}

Invocation through_pdsh(const AllocationPlan& plan, const std::string& option) {
  // pdsh runs only so many at once, and ours stay.
  return {{"pdsh", "-f", std::to_string(plan.job.nodes.value_or(1)), "-w", plan.job.node_list,
           shell_quoted(own_program()), std::string(collect_command), "--plan=" + encode_plan(plan), option}};
}

std::vector<std::string> overlapping_step(std::int64_t node_count) {
  const std::string nodes = std::to_string(node_count);
  return {"srun", "--job-name=" + std::string(own_step_name), "--nodes=" + nodes, "--ntasks=" + nodes,
          "--ntasks-per-node=1",
          // Without these our step would hold CPUs, memory or GPUs against the application's. It does share
          // the job's GPUs, or Slurm's device cgroup would hide them from us.
          "--overlap", "--mem=0", "--mpi=none",
          // It sees all the job's CPUs, and is bound to none.
          "--whole", "--cpu-bind=none",
          // One node's failure ends nobody else's recording.
          "--no-kill", "--kill-on-bad-exit=0", "--wait=0", "--chdir=/", "--export=ALL"};
}

}  // namespace

bool step_would_block_others(std::int64_t patience_us) {
  Reading year;
  ask_slurm({"srun", "--version"}, patience_us, [&](std::string_view line) {
    take_word(line);  // "slurm 21.08.8", or "slurm-wlm 22.05.8" on Debian.
    line = trim(line);
    if (!year) year = parse_integer(take_until(line, '.'));
  });
  return year && *year < 22;
}

Invocation launch_on_this_node(const AllocationPlan& plan) {
  return {{own_program(), std::string(collect_command), "--plan=" + encode_plan(plan), "--orders-on-stdin"}};
}

Invocation launch_with_srun(const AllocationPlan& plan, Reading group, StepWishes wishes) {
  std::vector<std::string> words = overlapping_step(plan.job.nodes.value_or(1));
  if (wishes.no_network) words.emplace_back("--network=no_vni");
  if (wishes.all_gpus && plan.job.gpus_on_first_node > Reading(0))
    words.push_back("--gpus-per-node=" + std::to_string(*plan.job.gpus_on_first_node));
  if (group) words.push_back("--het-group=" + std::to_string(*group));
  const std::vector<std::string> collector = launch_on_this_node(plan).arguments;
  words.insert(words.end(), collector.begin(), collector.end());
  return {words, finds_the_job, {own_step_mark}};
}

Invocation visit_with_srun(const std::string& raw_job_id, std::int64_t nodes,
                           const std::vector<std::string>& command) {
  std::vector<std::string> words = overlapping_step(nodes);
  words.insert(words.end(), {"--jobid=" + raw_job_id, "--gres=none"});
  words.insert(words.end(), command.begin(), command.end());
  // We may be in another job.
  return {words,
          [](std::string_view name) {
            return finds_the_job(name) && !name.starts_with("SLURM_JOB") && name != "SLURM_HET_SIZE" &&
                   name != "SLURM_STEPMGR";
          },
          {own_step_mark}};
}

Invocation launch_with_pdsh(const AllocationPlan& plan) { return through_pdsh(plan, ""); }

Invocation order_with_pdsh(const AllocationPlan& plan, std::string_view numbered_order) {
  return through_pdsh(plan, "--order=" + to_word(numbered_order));
}

}  // namespace jobcard
