#include "sources/cgroup_jobs.hpp"

#include "model/scan.hpp"

namespace jobcard {
namespace {

/// Where v1 has a controller, v2 cannot.
const Mount* find_mount(const std::vector<Mount>& mounts, std::string_view controller) {
  const Mount* unified = nullptr;
  for (const Mount& mount : mounts) {
    if (mount.type == "cgroup" && list_contains(mount.options, controller)) return &mount;
    if (mount.type == "cgroup2" && unified == nullptr) unified = &mount;
  }
  return unified;
}

Reading number_after(std::string_view prefix, std::string_view name) {
  return name.starts_with(prefix) ? parse_integer(name.substr(prefix.size())) : std::nullopt;
}

bool is_sluid(std::string_view name) {
  return name.size() == 14 && name.front() == 's' &&
         name.find_first_not_of("0123456789ABCDEFGHJKMNPQRSTVWXYZ", 1) == std::string_view::npos;
}

std::string below(const std::string& path, const std::string& name) { return path + "/" + name; }

void add_jobs_in(const SystemRoot& root, const Mount& mount, const std::string& path, Reading uid,
                 std::vector<JobGroup>& groups) {
  for (const std::string& name : folder_entries(root, mount.point + path)) {
    const Reading number = number_after("job_", name);
    if (number > Reading(0) || is_sluid(name))
      groups.push_back({number ? std::to_string(*number) : name, uid, &mount, below(path, name)});
  }
}

/// /slurm[_NODE]/uid_U/job_J
void add_v1_jobs(const SystemRoot& root, const Mount& mount, std::vector<JobGroup>& groups) {
  for (const std::string& top : folder_entries(root, mount.point)) {
    if (top != "slurm" && !top.starts_with("slurm_")) continue;
    for (const std::string& user : folder_entries(root, below(mount.point, top))) {
      if (const Reading uid = number_after("uid_", user))
        add_jobs_in(root, mount, below("/" + top, user), uid, groups);
    }
  }
}

/// /NAME.slice/[NODE_]slurmstepd.scope/JOB. systemd gives users services and scopes, never a slice up here.
void add_v2_jobs(const SystemRoot& root, const Mount& mount, std::vector<JobGroup>& groups) {
  for (std::vector<std::string> slices{""}; !slices.empty();) {
    const std::string slice = std::move(slices.back());
    slices.pop_back();
    for (const std::string& name : folder_entries(root, mount.point + slice)) {
      if (name.ends_with(".slice") && name != "user.slice") slices.push_back(below(slice, name));
      if (name == "slurmstepd.scope" || name.ends_with("_slurmstepd.scope"))
        add_jobs_in(root, mount, below(slice, name), std::nullopt, groups);
    }
  }
}

std::optional<CgroupPlace> place_of(const std::vector<Mount>& mounts, const JobGroup& group,
                                    std::string_view controller) {
  const Mount* const mount = find_mount(mounts, controller);
  if (mount == nullptr || mount->type != group.mount->type) return std::nullopt;
  CgroupPlace place = place_under(*mount, group.path, mount->type == "cgroup2");
  place.slurm_job = place.folders.front();
  return place;
}

}  // namespace

std::vector<JobGroup> list_job_groups(const SystemRoot& root, const std::vector<Mount>& mounts) {
  std::vector<JobGroup> groups;
  // Each of Slurm's plug-ins has its own hierarchies, and any one of them holds every job.
  for (const char* const controller : {"freezer", "cpuacct", "memory", "cpuset"}) {
    const Mount* const mount = find_mount(mounts, controller);
    if (groups.empty() && mount != nullptr && mount->type == "cgroup") add_v1_jobs(root, *mount, groups);
  }
  const Mount* const unified = find_mount(mounts, "");
  if (groups.empty() && unified != nullptr) add_v2_jobs(root, *unified, groups);
  return groups;
}

JobGroupReader::JobGroupReader(SystemRoot root, const std::vector<Mount>& mounts, const JobGroup& group)
    : root_(std::move(root)),
      folder_(group.mount->point + group.path),
      memory_(place_of(mounts, group, "memory")),
      cpu_time_(place_of(mounts, group, "cpuacct")),
      cpu_quota_(place_of(mounts, group, "cpu")) {}

bool JobGroupReader::has_processes() const {
  return !all_cgroups_under(root_, folder_, [&](const std::string& folder) {
    return read_once(root_, folder + "/cgroup.procs").value_or("").empty();
  });
}

void JobGroupReader::read_limits() {
  // A limit further up binds the job only if it is in that hierarchy.
  const auto holds_job = [&](const std::optional<CgroupPlace>& place) {
    return place && root_.has(place->job_folder());
  };
  memory_limit_bytes_ = holds_job(memory_) ? read_memory_limit_bytes(root_, *memory_) : std::nullopt;
  quota_ = holds_job(cpu_quota_) ? read_cpu_quota(root_, *cpu_quota_) : std::nullopt;
}

void JobGroupReader::read_kills() {
  if (!memory_) return;
  // The groups above count the neighbours' kills too. In v1 a step takes its count with it.
  kills_ = std::max(kills_,
                    read_oom_kills(root_, {memory_->unified, {memory_->job_folder()}, memory_->slurm_job}));
}

std::optional<JobRecord> JobGroupReader::read() const {
  JobRecord job;
  const std::scoped_lock lock(files_->mutex);
  const auto read_from = [&](KernelFile& file, const std::optional<CgroupPlace>& place, auto open,
                             auto parse) {
    auto figure = place ? parse(file, place->unified) : Error{};
    if (figure || !place) return figure;
    file = open(root_, *place);  // Slurm may have removed the group and made it again.
    return parse(file, place->unified);
  };
  if (const auto used_us = read_from(files_->cpu_time, cpu_time_, cpu_time_file, read_cpu_time_us))
    job.cpu_us = *used_us;
  if (const auto memory = read_from(files_->memory, memory_, memory_stat_file, read_memory_stat)) {
    job.memory_bytes = memory->needed_bytes;
    job.cache_bytes = memory->cache_bytes;
    job.refetched_bytes = memory->refetched_bytes;
  }
  if (!job.cpu_us && !job.memory_bytes && !root_.has(folder_)) return std::nullopt;
  if (quota_ && quota_->folder == cpu_quota_->job_folder())
    job.throttled_us = read_throttled_us(root_, *quota_);
  job.oom_kills = kills_;
  return job;
}

}  // namespace jobcard
