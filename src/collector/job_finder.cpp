#include "collector/job_finder.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "model/scan.hpp"
#include "sources/launch.hpp"

namespace jobcard {
namespace {

// A new task is root's and lacks its variables until it has started its program, so a process is
// passed over only after this many looks.
constexpr int looks_before_giving_up = 5;

}  // namespace

JobFinder::JobFinder(const SystemRoot& root, const std::vector<Mount>& mounts, std::string raw_job_id)
    : root_(root), mounts_(mounts), raw_job_id_(std::move(raw_job_id)) {
  try_guide("self");
}

void JobFinder::try_guide(const std::string& process) {
  for (const char* controller : {"freezer", "memory", "cpuacct"}) {
    const auto place = guide_ ? Error{} : find_cgroup(root_, mounts_, controller, process);
    if (!place || !place->slurm_job) continue;
    // ssh may have put us in another job of the same user.
    const std::string_view name =
        std::string_view(*place->slurm_job).substr(place->slurm_job->rfind('/') + 1);
    if (name.starts_with("job_") && name.substr(4) != raw_job_id_) continue;
    guide_ = process;
    job_folder_ = place->slurm_job;
  }
}

bool JobFinder::is_ours(pid_t pid) const {
  struct stat owner{};
  return ::stat(root_.path(process_path(pid, "")).c_str(), &owner) == 0 && owner.st_uid == ::geteuid();
}

JobFinder::Members JobFinder::list_cgroup(const ProcessTree& tree) const {
  Members members;
  all_cgroups_under(root_, *job_folder_, [&](const std::string& folder) {
    std::string_view below = std::string_view(folder).substr(job_folder_->size());
    if (!below.starts_with("/step_")) return true;
    take_until(below, '_');
    const std::string step(take_until(below, '/'));
    for (const pid_t pid : parse_pids(read_once(root_, folder + "/cgroup.procs").value_or(""))) {
      if (tree.find(pid) == nullptr && is_ours(pid)) members.emplace(pid, step);
    }
    return true;
  });
  return members;
}

JobFinder::Members JobFinder::list_by_environment(const ProcessTree& tree) {
  Members members;
  const auto before = std::exchange(times_passed_over_, {});
  for (const pid_t pid : numbered_entries(root_.path("/proc"))) {
    if (tree.find(pid) != nullptr || pid == ::getpid()) continue;
    const int times = before.contains(pid) ? before.at(pid) : 0;
    const auto environment =
        times < looks_before_giving_up && is_ours(pid) ? root_.read(process_path(pid, "environ")) : Error{};
    if (!environment || find_variable(*environment, "SLURM_JOB_ID") != raw_job_id_) {
      times_passed_over_[pid] = std::min(times + 1, looks_before_giving_up);
      continue;
    }
    const std::string_view step = find_variable(*environment, "SLURM_STEP_ID");
    members.emplace(pid, step.empty() ? "batch" : step);
    try_guide(std::to_string(pid));
  }
  return members;
}

std::vector<TopProcess> JobFinder::find(const Look& look, const ProcessTree& tree) {
  if (std::exchange(forks_when_listed_, look.node_forks) != look.node_forks) lists_since_fork_ = 0;
  if (++lists_since_fork_ > looks_before_giving_up && look.number % Look::refresh_period != 0) return {};
  const Members members = job_folder_ ? list_cgroup(tree) : list_by_environment(tree);
  std::vector<TopProcess> tops;
  for (const auto& [pid, step] : members) {
    const auto stat = parse_stat(read_once(root_, process_path(pid, "stat")).value_or(""));
    // Until a task starts its program, it is a copy of Slurm's daemon with that one's memory.
    if (!stat || (stat->forked_without_exec && stat->name == "slurmstepd")) continue;
    if (!members.contains(stat->parent)) tops.push_back({pid, step});
  }
  std::ranges::sort(tops,
                    [](const TopProcess& left, const TopProcess& right) { return left.pid < right.pid; });
  return tops;
}

}  // namespace jobcard
