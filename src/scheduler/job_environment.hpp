#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/records.hpp"

namespace jobcard {

/// A job, or one component of a heterogeneous job.
struct JobComponent {
  std::string id;  ///< As Slurm prints it: 12, 12_3 or 12+1.
  std::string raw_id;
  std::string node_list;
  std::string cpus_per_node;  ///< "2(x3),1"
  Reading nodes;
  Reading memory_per_node_bytes;
  Reading memory_per_cpu_bytes;
  Reading gpus{};  ///< In all, where the variables tell.
  Reading gpus_on_first_node{};
  std::string partition{};
  std::string options{};  ///< Names of those that size the job. Defaults for memory count as given.
  Reading tasks{};        ///< This and the next are unknown inside a step, whose own they would be.
  Reading cpus_per_task{};

  [[nodiscard]] Reading memory_bytes(Reading cpus_on_node) const;
};

/// What Slurm's variables say of the job that this process is in.
struct JobEnvironment {
  std::vector<JobComponent> components;  ///< Never empty.
  std::string name;
  std::string cluster;
  std::string step;  ///< Empty in the job's script or shell.
  std::int64_t attempt = 0;
  bool on_a_node = false;  ///< salloc's shell may be on the login node.
  Reading cpus_here;
  Reading limit_us;  ///< From Slurm 23.02.

  /// The id that all components share.
  [[nodiscard]] std::string id() const {
    return components.front().id.substr(0, components.front().id.find('+'));
  }
  /// The component with this raw id, or else the first.
  [[nodiscard]] const JobComponent& component(std::string_view raw_id) const;
};

/// Notes how the job was asked for, so that advice can be in the same terms.
void note_request(RunRecord& run, const JobComponent& job);

std::optional<JobEnvironment> read_job_environment();

}  // namespace jobcard
