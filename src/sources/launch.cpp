#include "sources/launch.hpp"

#include <array>

#include "model/node_lists.hpp"
#include "model/scan.hpp"
#include "sources/task_files.hpp"

namespace jobcard {
namespace {

Reading slurm_tasks_on_node(std::string_view environment) {
  return count_on_node(find_variable(environment, "SLURM_STEP_TASKS_PER_NODE"),
                       parse_integer(find_variable(environment, "SLURM_NODEID")).value_or(0));
}

struct LauncherVariables {
  std::string_view rank;
  std::string_view ranks;
  std::string_view ranks_on_node;
};

// Innermost first: torchrun is often started by mpirun or srun, and mpirun by srun.
constexpr auto launchers = std::to_array<LauncherVariables>({
    {"RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE"},
});

}  // namespace

std::string_view find_variable(std::string_view environment, std::string_view name) {
  while (!environment.empty()) {
    std::string_view entry = take_until(environment, '\0');
    if (take_until(entry, '=') == name) return entry;
  }
  return {};
}

std::optional<Launch> parse_launch(std::string_view environment) {
  const auto number = [&](std::string_view name) {
    return parse_number<int>(find_variable(environment, name));
  };
  const bool batch_script = number("SLURM_JOB_ID") && !number("SLURM_STEP_ID");
  for (const LauncherVariables& names : launchers) {
    const auto rank = number(names.rank);
    if (!rank || *rank < 0) continue;
    if (names.rank == "RANK" && !number("WORLD_SIZE") && !number("LOCAL_RANK")) continue;
    const bool slurm = names.rank == "SLURM_PROCID";
    if (slurm && batch_script) continue;
    Launch launch{*rank, number(names.ranks), number(names.ranks_on_node)};
    // srun sets PMI_RANK too, and scripts copy SLURM_PROCID into RANK.
    if ((slurm || !launch.ranks_on_node) && number("SLURM_PROCID") == rank) {
      launch.ranks_on_node = slurm_tasks_on_node(environment);
    }
    return launch;
  }
  return std::nullopt;
}

std::optional<Launch> read_launch(const SystemRoot& root, pid_t pid) {
  const auto environment = root.read(process_path(pid, "environ"));
  return environment ? parse_launch(*environment) : std::nullopt;
}

Launcher find_launcher(const SystemRoot& root, pid_t pid, const Launch& launch) {
  for (bool part_of_rank = true;;) {
    const auto stat = parse_stat(read_once(root, process_path(pid, "stat")).value_or(""));
    if (!stat) return {pid, 0};
    if (!part_of_rank) return {pid, stat->start_since_boot_us};
    pid = stat->parent;
    const auto theirs = read_launch(root, pid);
    part_of_rank = theirs && theirs->rank == launch.rank && theirs->ranks == launch.ranks &&
                   theirs->ranks_on_node == launch.ranks_on_node;
  }
}

}  // namespace jobcard
