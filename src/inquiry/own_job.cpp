#include "inquiry/own_job.hpp"

#include <algorithm>

#include "analysis/family.hpp"
#include "analysis/nodes.hpp"
#include "collector/protocol.hpp"
#include "inquiry/job_files.hpp"
#include "recording/store.hpp"
#include "scheduler/squeue.hpp"

namespace jobcard {

namespace {

/// A SIGTERM may also be the warning that `--signal` asks for. Only then is Slurm asked.
bool was_only_signalled(const JobFiles& files, const JobComponent& job) {
  const auto saw_sigterm = [](const Recording& file) { return file.snapshot.run.terminated_us.has_value(); };
  if (std::none_of(files.recordings.begin(), files.recordings.end(), saw_sigterm)) return false;
  const auto listed = ask_queue({"--jobs=" + job.raw_id}, second_us);
  return listed && std::any_of(listed->begin(), listed->end(), [&](const QueuedJob& queued) {
           return queued.raw_id == job.raw_id && queued.state == "RUNNING";
         });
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
    return ending_us(node.run) ||
           std::any_of(node.parts.begin(), node.parts.end(), [&](const PartRecord& part) {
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
      return node.run.attempt == job.attempt && node.run.cluster == job.cluster;
    };
    JobFiles files =
        await_files(own_folder, "." + component.raw_id + "@", job.components.size() == 1 ? nodes : 0,
                    is_step ? rank_patience_us : second_us, wanted, complete);
    if (files.recordings.empty()) continue;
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
