#include "inquiry/own_job.hpp"

#include <algorithm>
#include <set>

#include "analysis/family.hpp"
#include "analysis/nodes.hpp"
#include "analysis/rest.hpp"
#include "collector/protocol.hpp"
#include "inquiry/job_files.hpp"
#include "os/environment.hpp"
#include "recording/store.hpp"
#include "scheduler/squeue.hpp"

namespace jobcard {

namespace {

/// A SIGTERM may also be the warning that `--signal` asks for. Only then is Slurm asked.
bool was_only_signalled(const JobFiles& files, const JobComponent& job) {
  const auto saw_sigterm = [](const Recording& file) { return file.snapshot.run.terminated_us.has_value(); };
  if (std::ranges::none_of(files.recordings, saw_sigterm)) return false;
  const auto listed = ask_queue({"--jobs=" + job.raw_id}, second_us);
  return listed && std::any_of(listed->begin(), listed->end(), [&](const QueuedJob& queued) {
           return queued.raw_id == job.raw_id && queued.state == "RUNNING";
         });
}

std::vector<std::string> paths_with(const std::string& folder, const std::string& tag) {
  auto paths = list_recordings(folder);
  if (!paths) return {};
  std::erase_if(*paths,
                [&](const std::string& path) { return path.find(tag, folder.size()) == std::string::npos; });
  return std::move(*paths);
}

/// A node has several if the interval was changed.
void add_earlier_files(JobFiles& files, std::vector<std::string> paths,
                       const std::function<bool(const Snapshot&)>& wanted) {
  std::set<std::string> known;
  for (const Recording& file : files.recordings) known.insert(file.path);
  std::erase_if(paths, [&](const std::string& path) { return known.contains(path); });
  auto earlier = read_files(paths, Depth::card);
  if (!earlier) return;
  for (Recording& file : *earlier) {
    if (file.snapshot.run.end_us && wanted(file.snapshot)) files.recordings.push_back(std::move(file));
  }
}

/// A step may have only some of the job's CPUs. We know its number here, and take that for every node.
void narrow_to_own_step(JobFiles& files, const JobEnvironment& job) {
  const auto has_more_here = [&](const Recording& file) {
    return file.snapshot.run.node == host_name() && file.snapshot.run.requested_cpus > job.cpus_here;
  };
  if (!job.cpus_here || std::ranges::none_of(files.recordings, has_more_here)) return;
  for (Recording& file : files.recordings)
    file.snapshot.run.requested_cpus = std::min(file.snapshot.run.requested_cpus, job.cpus_here);
}

}  // namespace

std::string folder_of_component(const JobEnvironment& job, const JobComponent& component,
                                const std::string& folder) {
  const std::string& first_id = job.components.front().id;
  return folder.ends_with("/" + first_id) ? folder.substr(0, folder.size() - first_id.size()) + component.id
                                          : folder;
}

Result<JobSummary> summarise_own_job(const JobEnvironment& job, const std::string& folder,
                                     const std::optional<Selection>& selection,
                                     std::optional<int> wait_status, std::int64_t nodes) {
  const auto complete = [&](const Snapshot& node) {
    return ending_us(node.run) || (!selection && nodes == 0 && is_at_rest(node.run)) ||
           std::ranges::any_of(node.parts, [&](const PartRecord& part) {
             return selection && part.ended && part.name == selection->name &&
                    part.kind == static_cast<std::int64_t>(selection->kind);
           });
  };
  const bool is_step = selection && selection->kind == PartKind::step;
  FamilySum family;
  Result<JobSummary> last = Error{"nothing was recorded"};
  int members = 0;
  for (const JobComponent& component : job.components) {
    const std::string own_folder = folder_of_component(job, component, folder);
    // Orders have been answered by now, so only a file server can be late; other ranks can be later.
    const auto wanted = [&](const Snapshot& node) {
      return node.run.attempt == job.attempt && node.run.cluster == job.cluster &&
             (node.run.joined_us || (is_step && node.run.step == selection->name));
    };
    const std::string tag = "." + component.raw_id + "@";
    // Ranks record for themselves on nodes that the Slurm plugin does not reach.
    const bool is_mixed = is_step && !paths_with(own_folder, "." + step_tag(selection->name) + "@").empty();
    JobFiles files = await_files(own_folder, is_mixed ? "@" : tag, job.components.size() == 1 ? nodes : 0,
                                 is_step || nodes > 0 ? rank_patience_us : second_us, wanted, complete);
    if (files.recordings.empty()) continue;
    if (!selection) add_earlier_files(files, paths_with(own_folder, tag), wanted);
    if (is_step) narrow_to_own_step(files, job);
    const bool goes_on = was_only_signalled(files, component);
    auto summary =
        summarise({std::move(files.recordings), {}, selection, files.running, wait_status, goes_on});
    if (!summary) continue;
    family.add(*summary);
    last = std::move(summary);
    ++members;
  }
  if (members > 1) return std::move(family).finish(job.id());
  return last;
}

JobSummary summarise_own_launch(Recording own, const std::string& folder) {
  const RunRecord run = own.snapshot.run;
  JobFiles files;
  if (run.nodes > Reading(1) && !run.job_id.empty() && !folder.empty()) {
    const auto wanted = [&](const Snapshot& node) {
      return !node.run.joined_us && node.run.job_id == run.job_id && node.run.attempt == run.attempt &&
             node.run.ranks_launched == run.ranks_launched && node.run.node != run.node;
    };
    files = await_files(folder, run.step.empty() ? "" : "." + step_tag(run.step) + "@", *run.nodes - 1,
                        rank_patience_us, wanted,
                        [](const Snapshot& node) { return node.run.end_us.has_value(); });
  }
  files.recordings.push_back(std::move(own));
  JobSummary summary = *summarise({std::move(files.recordings), {}, {}, files.running});
  if (!run.step.empty()) summary.job.id += "." + run.step;
  return summary;
}

}  // namespace jobcard
