#include "collector/job_cgroup.hpp"

#include <sys/stat.h>

#include <algorithm>

namespace jobcard {
namespace {

bool in_pid_namespace(const SystemRoot& root) {
  constexpr ino_t first_namespace = 0xEFFFFFFC;  // PROC_PID_INIT_INO
  struct stat status{};
  return ::stat(root.path("/proc/self/ns/pid").c_str(), &status) == 0 && status.st_ino != first_namespace;
}

Reading growth(Reading before, Reading after) {
  return before && after ? Reading(std::max<std::int64_t>(*after - *before, 0)) : std::nullopt;
}

}  // namespace

JobCgroup::JobCgroup(const SystemRoot& root, const std::vector<Mount>& mounts, const std::string& process)
    : root_(root),
      memory_place_(find_cgroup(root, mounts, "memory", process)),
      cpu_place_(find_cgroup(root, mounts, "cpuacct", process)) {
  if (memory_place_) {
    memory_files_.emplace(root, *memory_place_);
    kills_at_start_ = read_oom_kills(root, *memory_place_);
    kills_ = growth(kills_at_start_, kills_at_start_);
  } else {
    memory_failure_ = memory_place_.error();
  }
  if (const auto used_us = cpu_place_ ? read_cgroup_cpu_us(root, *cpu_place_) : cpu_place_.error()) {
    cpu_at_start_us_ = *used_us;
  } else {
    cpu_failure_ = used_us.error();
  }
  if (const auto place = find_cgroup(root, mounts, "cpu", process)) quota_ = read_cpu_quota(root, *place);
  if (quota_) throttled_at_start_us_ = read_throttled_us(root, *quota_);
}

void JobCgroup::take_whole_job() {
  whole_job_ = true;
  cpu_at_start_us_ = 0;
  if (kills_at_start_) kills_at_start_ = 0;
  if (!memory_place_ || !memory_place_->slurm_job) kills_ = kills_at_start_ = std::nullopt;
}

Reading JobCgroup::memory_limit_bytes() const {
  return memory_place_ ? read_memory_limit_bytes(root_, *memory_place_) : std::nullopt;
}

Failure JobCgroup::check_alone(const CgroupPlace& place, const Belongs& belongs) const {
  const bool in_slurm_job = place.slurm_job.has_value();
  if (whole_job_) return in_slurm_job ? Failure() : Error{"Slurm gives the job no such cgroup"};
  if (!place.unified && !in_slurm_job && in_pid_namespace(root_)) {
    return Error{"the cgroup may hold other processes", "cgroup v1 hides those outside this pid namespace"};
  }
  const bool alone = all_cgroups_under(root_, place.job_folder(), [&](const std::string& folder) {
    const auto text = read_once(root_, folder + "/cgroup.procs");
    if (!text) return folder != place.job_folder();  // A step's group may have just been removed.
    const std::vector<pid_t> pids = parse_pids(*text);
    return std::ranges::all_of(pids, [&](pid_t pid) { return pid != 0 && belongs(pid, in_slurm_job); });
  });
  if (alone) return std::nullopt;
  return Error{"the cgroup also holds other processes"};
}

JobCgroup::Figures JobCgroup::read(const Belongs& belongs, bool count_kills) {
  Figures figures;
  const bool memory_was_ours = !memory_failure_;
  Failure crowded;
  if (memory_was_ours) {
    crowded = check_alone(*memory_place_, belongs);
    if (const auto memory = crowded ? *crowded : memory_files_->read()) {
      figures.memory = *memory;
    } else {
      memory_failure_ = memory.error();
    }
  }
  if (!cpu_failure_) {
    const bool same_group = memory_was_ours && memory_place_->job_folder() == cpu_place_->job_folder();
    if (!same_group) crowded = check_alone(*cpu_place_, belongs);
    if (const auto used_us = crowded ? *crowded : read_cgroup_cpu_us(root_, *cpu_place_)) {
      figures.cpu_us = *used_us - cpu_at_start_us_;
      if (whole_job_) figures.user_share = read_cgroup_user_share(root_, *cpu_place_);
    } else {
      cpu_failure_ = used_us.error();
    }
  }
  if (quota_) figures.throttled_us = growth(throttled_at_start_us_, read_throttled_us(root_, *quota_));
  if (count_kills && kills_at_start_) {
    kills_ = std::max(kills_, growth(kills_at_start_, read_oom_kills(root_, *memory_place_)));
  }
  figures.oom_kills = kills_;
  return figures;
}

}  // namespace jobcard
