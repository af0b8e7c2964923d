#include "sentry/post.hpp"

#include "analysis/stall.hpp"
#include "collector/orders.hpp"
#include "inquiry/own_job.hpp"
#include "os/environment.hpp"
#include "recording/store.hpp"

namespace jobcard {
namespace {

bool belongs(const RunRecord& run, const Post& post, std::int64_t since_unix_us) {
  if (run.joined_us.has_value() == post.has_own_collector()) return false;
  if (post.job &&
      (run.attempt != post.job->attempt || run.job_id.substr(0, run.job_id.find('+')) != post.job->id()))
    return false;
  if (run.end_us && run.start_unix_us.value_or(0) < since_unix_us - *run.end_us) return false;
  return !post.has_own_collector() || (run.step == post.step && run.ranks_launched == post.ranks);
}

/// Each node's latest.
void read_nodes(const Post& post, const std::string& folder, std::int64_t since_unix_us,
                std::map<std::string, Snapshot>& nodes) {
  const auto paths = list_recordings(folder);
  for (const std::string& path : paths ? *paths : std::vector<std::string>()) {
    if (post.has_own_collector() && !post.step.empty() && !path.contains("." + step_tag(post.step) + "@"))
      continue;
    const auto recording = read_recording(path, Depth::card);
    if (!recording || !belongs(recording->snapshot.run, post, since_unix_us)) continue;
    if (const auto [node, is_new] = nodes.try_emplace(recording->snapshot.run.node); is_new) {
      node->second.run = recording->snapshot.run;
      node->second.job = recording->snapshot.job;
    }
  }
}

}  // namespace

std::string Post::collector_socket() const {
  if (has_own_collector() || !job) return socket_below(launcher != 0 ? launcher : wrapper);
  return socket_of_job(job->component(variable("SLURM_JOB_ID")).raw_id);
}

std::int64_t stalled_everywhere_us(const Post& post, const std::optional<Standing>& here,
                                   std::int64_t since_unix_us) {
  const bool is_all_here =
      here && (post.has_own_collector() ? here->ranks_wrapped >= post.ranks.value_or(0)
                                        : here->nodes == 1 && post.job->components.size() == 1);
  if (is_all_here) return here->stalled_us;
  std::map<std::string, Snapshot> by_node;
  std::int64_t expected = 0;
  if (post.has_own_collector()) {
    if (here) read_nodes(post, here->folder, since_unix_us, by_node);
  } else {
    for (const JobComponent& component : post.job->components) {
      read_nodes(post, folder_of_component(*post.job, component, post.job_folder), since_unix_us, by_node);
      if (post.job->components.size() > 1) expected += component.nodes.value_or(1);
    }
  }
  std::vector<Snapshot> nodes;
  nodes.reserve(by_node.size());
  for (auto& [name, node] : by_node) nodes.push_back(std::move(node));
  return std::ssize(nodes) < expected ? 0 : stalled_together_us(nodes);
}

}  // namespace jobcard
