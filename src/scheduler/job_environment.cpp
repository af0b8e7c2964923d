#include "scheduler/job_environment.hpp"

#include "model/scan.hpp"
#include "os/environment.hpp"
#include "scheduler/sizing_options.hpp"
#include "scheduler/values.hpp"

namespace jobcard {
namespace {

Reading number(const std::string& name) { return parse_number<unsigned int>(variable(name)); }

Reading memory(const std::string& name) {
  const Reading bytes = parse_slurm_size(variable(name), mebibyte);
  return bytes > Reading(0) ? bytes : std::nullopt;  // --mem=0 is all of the node's.
}

/// Of "2" or "a100:2", times `factor`.
Reading gpus(const std::string& name, Reading factor) {
  const std::string text = variable(name);
  const Reading count = parse_number<std::uint16_t>(std::string_view(text).substr(text.rfind(':') + 1));
  return count && factor && !text.contains(',') ? Reading(*count * *factor) : std::nullopt;
}

JobComponent read_component(std::string id, const std::string& suffix) {
  JobComponent job{std::move(id),
                   variable("SLURM_JOB_ID" + suffix),
                   variable("SLURM_JOB_NODELIST" + suffix),
                   variable("SLURM_JOB_CPUS_PER_NODE" + suffix),
                   number("SLURM_JOB_NUM_NODES" + suffix),
                   memory("SLURM_MEM_PER_NODE" + suffix),
                   memory("SLURM_MEM_PER_CPU" + suffix)};
  job.partition = variable("SLURM_JOB_PARTITION" + suffix);
  for (const auto& [option, name] : sizing_options) {
    if (!name.empty() && !variable(std::string(name) + suffix).empty()) add_option(job.options, option);
  }
  if (parse_number<int>(variable("SLURM_STEP_ID")) >= 0) return job;
  job.tasks = number("SLURM_NTASKS" + suffix);
  if (!job.tasks && job.nodes) job.tasks = *job.nodes * number("SLURM_NTASKS_PER_NODE" + suffix).value_or(1);
  job.cpus_per_task = number("SLURM_CPUS_PER_TASK" + suffix).value_or(1);
  return job;
}

}  // namespace

Reading JobComponent::memory_bytes(Reading cpus_on_node) const {
  if (memory_per_node_bytes || !memory_per_cpu_bytes || !cpus_on_node) return memory_per_node_bytes;
  return *memory_per_cpu_bytes * *cpus_on_node;
}

const JobComponent& JobEnvironment::component(std::string_view raw_id) const {
  for (const JobComponent& candidate : components) {
    if (candidate.raw_id == raw_id) return candidate;
  }
  return components.front();
}

void note_request(RunRecord& run, const JobComponent& job) {
  run.partition = job.partition;
  run.job_options = job.options;
  run.job_tasks = job.tasks;
  run.job_cpus_per_task = job.cpus_per_task;
}

std::optional<JobEnvironment> read_job_environment() {
  if (!number("SLURM_JOB_ID")) return std::nullopt;
  JobEnvironment job;
  for (int group = 0; number("SLURM_JOB_ID_HET_GROUP_" + std::to_string(group)); ++group) {
    const std::string suffix = "_HET_GROUP_" + std::to_string(group);
    job.components.push_back(
        read_component(variable("SLURM_JOB_ID_HET_GROUP_0") + "+" + std::to_string(group), suffix));
  }
  const bool in_array = number("SLURM_ARRAY_JOB_ID") && number("SLURM_ARRAY_TASK_ID");
  if (job.components.size() < 2) {
    job.components = {
        read_component(in_array ? variable("SLURM_ARRAY_JOB_ID") + "_" + variable("SLURM_ARRAY_TASK_ID")
                                : variable("SLURM_JOB_ID"),
                       "")};
    JobComponent& only = job.components.front();
    only.gpus = std::max({gpus("SLURM_GPUS", 1), gpus("SLURM_GPUS_PER_TASK", number("SLURM_NTASKS")),
                          gpus("SLURM_GPUS_PER_NODE", only.nodes)});
    only.gpus_on_first_node = number("SLURM_GPUS_ON_NODE");
  }
  job.name = variable("SLURM_JOB_NAME");
  job.cluster = variable("SLURM_CLUSTER_NAME");
  // The highest numbers stand for the batch script and salloc's shell.
  if (const auto step = parse_number<int>(variable("SLURM_STEP_ID")); step >= 0)
    job.step = std::to_string(*step);
  job.attempt = number("SLURM_RESTART_COUNT").value_or(0);
  job.on_a_node = !variable("SLURMD_NODENAME").empty();
  job.cpus_here = number("SLURM_CPUS_ON_NODE");
  const Reading start_s = number("SLURM_JOB_START_TIME");
  const Reading end_s = number("SLURM_JOB_END_TIME");
  if (start_s && end_s > start_s) job.limit_us = (*end_s - *start_s) * second_us;
  return job;
}

}  // namespace jobcard
