#pragma once

#include <string>
#include <vector>

#include "analysis/figure.hpp"
#include "model/scan.hpp"
#include "scheduler/partition.hpp"

namespace jobcard {

/// One request beside what was needed of it. For an array, the most that any task needed.
struct Demand {
  enum class Scope : std::uint8_t {
    job,
    array,
    component,  ///< Of a heterogeneous job, beside the others.
    member,     ///< One task of an array, or one component, without the others.
    command,    ///< A step or a command, which may not be all that the job does.
    fragment,   ///< A mark, or a step that had the CPUs beside others.
  };
  /// From the one that says most about a whole run to the one that says least.
  enum class Outcome : std::uint8_t { completed, unfinished, timed_out, failed, cut_short };
  /// Runs that ended in one way: 0 or 1, but in an array.
  struct Kills {
    std::int64_t runs = 0;
    std::string first_id;
    double elapsed_s = 0;  ///< Together.
    Figure limit;          ///< The highest that was hit, in seconds or in bytes per node.
    bool is_steps_own_limit = false;
  };

  std::string id;
  Scope scope = Scope::job;
  Outcome outcome = Outcome::cut_short;
  bool under_slurm = false;
  bool recorded = false;   ///< The figures are of a recording that lacks nothing.
  bool restarted = false;  ///< It may have gone on from a checkpoint.

  // What was asked for and given.
  std::string cluster;
  std::string partition_name;
  std::optional<Partition> partition;  ///< Only if Slurm had to be asked.
  std::string options;                 ///< See scheduler/sizing_options.hpp.
  bool options_are_all = false;
  std::string gpu_type;
  std::int64_t nodes = 1;
  bool nodes_are_alike = true;  ///< In the number of the job's CPUs.
  Reading cpus;
  Reading asked_cpus;
  Reading asked_tasks;
  Reading gpus;
  Reading memory_bytes;  ///< Per node, as a mean.
  bool given_more_memory = false;
  Figure limit_s;
  Figure threads_per_core;

  // What was needed.
  std::int64_t runs = 1;
  Figure elapsed_s;
  Figure all_elapsed_s;    ///< Of all runs.
  Figure busy_cpus;        ///< A mean over time. Unknown if some work may not have been counted.
  Figure wanted_cpus;      ///< The same, with the threads that waited for a CPU.
  Figure task_peak_cpus;   ///< What the busiest task wanted in the busiest stretch, if that was recorded.
  Reading tasks;           ///< That ran side by side, each on its share of the CPUs. Unknown in a task farm.
  bool is_steady = false;  ///< No bursts of many threads hide in the means.
  bool is_serial = false;  ///< Each task computed in one thread at a time.
  Reading used_nodes;
  std::vector<std::string> idle_node_names;  ///< If they were recorded.
  Reading used_gpus_per_node;                ///< On the node that used most.
  Figure gpu_percent;
  Reading memory_at_most_bytes;  ///< On the fullest node.
  Kills out_of_memory;
  Kills out_of_time;

  [[nodiscard]] bool has_option(std::string_view name) const { return list_contains(options, name); }
  [[nodiscard]] bool has_memory_option() const {
    return has_option("mem") || has_option("mem-per-cpu") || has_option("mem-per-gpu");
  }
};

}  // namespace jobcard
