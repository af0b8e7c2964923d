#include "sources/cgroup_layout.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "model/scan.hpp"

namespace jobcard {
namespace {

struct Membership {
  bool unified;
  std::string_view path;
};

std::optional<Membership> find_membership(std::string_view text, std::string_view controller) {
  std::optional<Membership> unified;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    const std::string_view hierarchy = take_until(line, ':');
    const std::string_view controllers = take_until(line, ':');
    if (list_contains(controllers, controller)) return Membership{false, line};
    if (hierarchy == "0") unified = Membership{true, line};
  }
  return unified;
}

/// The job's group holds the steps' groups. Its own name is `job_N`, or from Slurm 26.05 an opaque id.
bool is_slurm_step(std::string_view name, std::string_view parent_folder) {
  const std::string_view parent_name = parent_folder.substr(parent_folder.rfind('/') + 1);
  return name.starts_with("step_") &&
         (parent_name.starts_with("job_") || parent_folder.contains("slurmstepd.scope/"));
}

}  // namespace

CgroupPlace place_under(const Mount& mount, std::string_view relative_path, bool unified) {
  CgroupPlace place{unified, {mount.point}, std::nullopt};
  while (!relative_path.empty()) {
    const std::string_view name = take_until(relative_path, '/');
    if (name.empty()) continue;
    const std::string parent = place.folders.back();
    place.folders.push_back(parent + "/" + std::string(name));
    if (!place.slurm_job && is_slurm_step(name, parent)) {
      place.slurm_job = parent;
      place.slurm_step = place.folders.back();
    }
  }
  std::ranges::reverse(place.folders);
  return place;
}

Result<CgroupPlace> find_cgroup(const SystemRoot& root, const std::vector<Mount>& mounts,
                                std::string_view controller, const std::string& process) {
  const auto text = root.read("/proc/" + process + "/cgroup");
  if (!text) return text.error();
  const auto membership = find_membership(*text, controller);
  for (const Mount& mount : mounts) {
    if (!membership) break;
    const bool serves = membership->unified
                            ? mount.type == "cgroup2"
                            : mount.type == "cgroup" && list_contains(mount.options, controller);
    // A container may be shown only its own part of the hierarchy.
    const std::string shown = mount.root == "/" ? "" : mount.root;
    if (serves && (std::string(membership->path) + "/").starts_with(shown + "/") &&
        !membership->path.starts_with("/..")) {
      return place_under(mount, membership->path.substr(shown.size()), membership->unified);
    }
  }
  return Error{"no cgroup file system with the " + std::string(controller) + " controller is mounted"};
}

bool all_cgroups_under(const SystemRoot& root, const std::string& folder,
                       const std::function<bool(const std::string&)>& visit) {
  for (std::vector<std::string> pending{folder}; !pending.empty();) {
    const std::string group = std::move(pending.back());
    pending.pop_back();
    if (!visit(group)) return false;
    // Two links mean no subfolders, which saves listing some forty control files.
    struct stat status{};
    if (::stat(root.path(group).c_str(), &status) != 0 || status.st_nlink == 2) continue;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(root.path(group), error), end; !error && entry != end;
         entry.increment(error)) {
      std::error_code gone;
      if (entry->is_directory(gone)) pending.push_back(group + "/" + entry->path().filename().string());
    }
  }
  return true;
}

}  // namespace jobcard
