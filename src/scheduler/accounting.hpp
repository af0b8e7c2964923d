#pragma once
// What Slurm's accounting says of a job. A figure that it does not give is unknown.

#include <string>
#include <string_view>
#include <vector>

#include "model/units.hpp"

namespace jobcard {

/// One row of sacct or sstat: a job or a step.
struct AccountingRow {
  std::string id;
  std::string raw_id;
  std::string name;
  std::string user;
  std::string account;
  std::string cluster;
  std::string state;  ///< The first word.
  std::string reason;
  std::string node_list;
  std::string partition;
  std::string gpu_type;
  std::string options;  ///< Names of those that size a job, if they were on its command line.
  std::string comment;
  std::string admin_comment;
  std::string requested_memory;  ///< As written, since before Slurm 21.08 it was per CPU or per node.
  std::optional<bool> runs_our_collector;
  bool never_started = false;
  Reading exit_code;
  Reading signal;
  Reading submit_unix_s;
  Reading start_unix_s;
  Reading end_unix_s;
  Reading elapsed_us;
  Reading limit_us;
  Reading nodes;
  Reading cpus;
  Reading asked_cpus;  ///< Slurm allocates more where it hands out whole cores or nodes.
  Reading tasks;
  Reading gpus;
  Reading memory_bytes;  ///< Allocated, on all nodes.
  Reading total_cpu_us;
  Reading user_cpu_us;
  Reading system_cpu_us;
  Reading max_rss_bytes;
  Reading energy_joules;

  /// TRESUsageInTot and TRESUsageInAve: over all tasks, and per task.
  struct Usage {
    Reading cpu_us;
    Reading memory_bytes;
    Reading gpu_percent;
    Reading gpu_memory_bytes;
  } all_tasks, per_task;

  /// Empty for a job's own row.
  [[nodiscard]] std::string_view step() const {
    const std::size_t dot = id.find('.', id.rfind(']') + 1);
    return dot == std::string::npos ? std::string_view() : std::string_view(id).substr(dot + 1);
  }
  [[nodiscard]] std::string_view job_id() const {
    return std::string_view(id).substr(0, id.size() - (step().empty() ? 0 : step().size() + 1));
  }
};

/// One attempt of one job, array task or heterogeneous component.
struct AccountedJob {
  AccountingRow job;
  std::vector<AccountingRow> steps;
  bool live = false;  ///< The running steps have their figures from sstat.
};

}  // namespace jobcard
