#include "findings/launcher.hpp"

#include "model/scan.hpp"

namespace jobcard {
namespace {

/// `name` may be cut to the kernel's 15 bytes.
Launcher launcher_named(std::string_view name) {
  if (name.starts_with("hydra_") || list_contains("mpiexec.hydra,mpirun.mpich,mpiexec.mpich", name))
    return Launcher::hydra;
  if (list_contains("torchrun,pt_elastic", name)) return Launcher::torchrun;
  if (list_contains("mpirun,mpiexec,orterun,orted,prterun,prted,prte", take_until(name, '.')))
    return Launcher::open_mpi;
  return Launcher::none;
}

}  // namespace

Launcher launcher_of(const JobSummary& job) {
  // Hydra's mpirun has the same name as Open MPI's, but its proxies do not. Both may use srun underneath.
  Launcher found = launcher_named(job.measured.run.name);
  for (const Snapshot& node : job.nodes) {
    for (const ProcessRecord& process : node.processes) {
      if (!process.rank) found = std::max(found, launcher_named(process.name));
    }
  }
  bool has_step = parse_integer(job.measured.run.step).has_value();
  for (const JobSummary::Member& step : job.steps) {
    found = std::max(found, launcher_named(step.name));
    has_step = has_step || parse_integer(step.id);
  }
  if (found != Launcher::none) return found;
  return is_slurm_job(job) && (has_step || job.job.ranks) ? Launcher::srun : Launcher::none;
}

std::string launch_line(const JobSummary& job, std::int64_t ranks) {
  const std::string count = std::to_string(ranks);
  switch (launcher_of(job)) {
    case Launcher::srun:
      return "srun --ntasks=" + count;
    case Launcher::hydra:
      return "mpiexec -n " + count;
    case Launcher::torchrun:
      return "torchrun --nproc-per-node=" +
             std::to_string(
                 std::max<std::int64_t>(ranks / std::max<std::int64_t>(job.job.nodes.value_or(1), 1), 1));
    default:
      return "mpirun -n " + count;
  }
}

bool is_slurm_job(const JobSummary& job) { return job.nodes.empty() || !job.measured.run.job_id.empty(); }

}  // namespace jobcard
