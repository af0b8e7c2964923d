#include "site/exporter/node_watch.hpp"

#include <pwd.h>

#include "exports/metric_names.hpp"
#include "model/scan.hpp"
#include "os/environment.hpp"
#include "sources/meters/kinds.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_jobs = 1024;
constexpr std::size_t longest_name_bytes = 64;
/// Without PrologFlags=Contain a job has no cgroup between its steps. A requeued one stays away longer.
constexpr std::int64_t remembered_us = 60 * second_us;
constexpr std::int64_t rarest_check_us = 300 * second_us;

NodeJob known_from_cgroup(const std::string& key, Reading uid) {
  NodeJob job;
  job.row.id = key;
  if (!uid) return job;
  const passwd* const user = ::getpwuid(static_cast<uid_t>(*uid));
  job.row.user = user != nullptr ? user->pw_name : std::to_string(*uid);
  return job;
}

}  // namespace

NodeWatch::NodeWatch(const Settings& settings)
    : host_(host_name()),
      slurm_node_(variable("SLURMD_NODENAME")),
      patience_us_(settings.slurm_patience_us),
      gpus_(settings.hardware_root),
      energy_(find_energy(SystemRoot(settings.hardware_root))) {
  if (slurm_node_.empty()) slurm_node_ = host_.substr(0, host_.find('.'));
  if (!energy_.meter && !energy_.is_absent) warn("energy is not measured: " + energy_.detail);
}

NodeView NodeWatch::look() {
  const Running running = find_jobs();
  name_jobs(running);
  const std::vector<GpuRecord> gpus = read_gpus(running);
  NodeView view;
  view.labels = labels_of_job("", "", host_);
  for (const auto& [key, job] : running) {
    if (!job->facts || view.jobs.size() == most_jobs) continue;
    if (!job->shown || job->gpu_indexes) show(*job, gpus);
    view.jobs.push_back(job->shown);
  }
  view.jobs_left_out = std::ssize(running) - std::ssize(view.jobs);
  if (energy_.meter) energy_.meter->read(view.meters, {monotonic_us(), {}});
  return view;
}

NodeWatch::Running NodeWatch::find_jobs() {
  if (jobs_.empty()) mounts_ = read_mounts(root_);  // slurmd may mount hierarchies after we start.
  // Counting a job's kills takes a walk through its steps, so that waits for a kill somewhere on the node.
  const Reading kills = find_integer(node_events_.read().value_or(""), "oom_kill");
  const bool was_killing = std::exchange(node_kills_, kills) != kills;
  const std::int64_t now_us = monotonic_us();
  Running running;
  for (const JobGroup& group : list_job_groups(root_, mounts_)) {
    auto entry = jobs_.find(group.key);
    if (entry == jobs_.end())
      entry = jobs_.emplace(group.key, Job{{root_, mounts_, group}, group.uid, now_us}).first;
    Job& job = entry->second;
    job.last_seen_us = now_us;
    // Slurm fills a group just after making it, and hardly changes it later.
    const bool is_due = now_us >= job.check_due_us;
    if (is_due) {
      job.has_processes = job.group.has_processes();
      job.check_due_us =
          now_us + (job.has_processes ? std::min(8 * (now_us - job.first_seen_us), rarest_check_us) : 0);
    }
    if (is_due && job.has_processes) job.group.read_limits();
    if (was_killing || (is_due && !job.group.knows_kills())) job.group.read_kills();
    if (was_killing || is_due) job.shown.reset();
    if (job.has_processes) running.emplace(group.key, &job);
  }
  std::erase_if(jobs_, [&](const auto& entry) { return now_us - entry.second.last_seen_us > remembered_us; });
  return running;
}

void NodeWatch::name_jobs(const Running& running) {
  take_names();
  std::vector<std::string> keys;
  std::vector<Reading> uids;
  for (const auto& [key, job] : running) {
    if (job->facts || keys.size() == most_jobs) continue;
    keys.push_back(key);
    uids.push_back(job->uid);
  }
  if (keys.empty() || !names_.is_free()) return;
  names_.start([keys, uids, patience_us = patience_us_]() -> Result<FactsByKey> {
    const auto known = ask_node_jobs(keys, patience_us);
    if (!known) return known.error();
    FactsByKey facts;
    for (std::size_t at = 0; at < keys.size(); ++at) {
      const auto found = known->find(keys[at]);
      if (found == known->end()) {
        warn("Slurm does not show job " + keys[at] +
             ", so it has no account, allocation or GPUs. With PrivateData=jobs, run as a Slurm operator.");
      }
      facts[keys[at]] = found != known->end() ? found->second : known_from_cgroup(keys[at], uids[at]);
    }
    return facts;
  });
  take_names();
}

void NodeWatch::take_names() {
  for (const auto& [key, facts] : names_.take().value_or(FactsByKey())) {
    if (const auto job = jobs_.find(key); job != jobs_.end()) job->second.facts = facts;
  }
}

std::vector<GpuRecord> NodeWatch::read_gpus(const Running& running) {
  Running with_gpus = running;
  std::erase_if(with_gpus, [](const auto& entry) {
    return !entry.second->facts || entry.second->facts->row.gpus <= Reading(0);
  });
  if (with_gpus.empty()) {
    gpus_.close();
    return {};
  }
  const pid_t origin = gpus_.origin();
  std::vector<GpuRecord> gpus = gpus_.read();
  if (gpus_.origin() != origin) {
    for (auto& [key, job] : jobs_) job.gpus = {};
  }
  if (!gpus.empty()) place_gpus(with_gpus, std::ssize(gpus));
  return gpus;
}

void NodeWatch::place_gpus(const Running& running, std::int64_t gpus_here) {
  take_places();
  std::map<std::string, AccountingRow> unplaced;
  for (const auto& [key, job] : running) {
    if (job->gpu_indexes) continue;
    const AccountingRow& row = job->facts->row;
    // The widest jobs have whole nodes, and thousands of those need not all ask.
    if (row.gpus == row.nodes.value_or(0) * gpus_here && (row.nodes == 1 || job->facts->has_gpus_per_node)) {
      job->gpu_indexes = CpuSet::parse("0-" + std::to_string(gpus_here - 1));
    } else {
      unplaced[key] = row;
    }
  }
  if (unplaced.empty() || !places_.is_free()) return;
  places_.start([unplaced, node = slurm_node_, patience_us = patience_us_]() -> Result<PlacesByKey> {
    PlacesByKey places;
    for (const auto& [key, row] : unplaced) {
      const auto indexes = ask_gpu_indexes(row, node, patience_us);
      if (!indexes) return indexes.error();
      if (indexes->count() == 0) warn("Slurm names no GPU of job " + row.id + " on the node " + node + ".");
      places[key] = *indexes;
    }
    return places;
  });
  take_places();
}

void NodeWatch::take_places() {
  for (const auto& [key, indexes] : places_.take().value_or(PlacesByKey())) {
    if (const auto job = jobs_.find(key); job != jobs_.end()) job->second.gpu_indexes = indexes;
  }
}

void NodeWatch::show(Job& job, std::vector<GpuRecord> node_gpus) const {
  const AccountingRow& row = job.facts->row;
  ShownJob shown{labels_of_job(row.cluster, row.id, host_), *job.facts, job.group, {}};
  add_label(shown.labels, "user", row.user.substr(0, longest_name_bytes));
  add_label(shown.labels, "account", job.facts->account.substr(0, longest_name_bytes));
  if (job.gpu_indexes) {
    for (GpuRecord& gpu : node_gpus) gpu.selected = job.gpu_indexes->contains(gpu.index.value_or(-1)) ? 1 : 0;
    MeterRecord unused;
    for (JobGpus::Fresh& gpu : job.gpus.take_in(std::move(node_gpus), 0, unused))
      shown.gpus.push_back(std::move(gpu.record));
  }
  job.shown = std::make_shared<const ShownJob>(std::move(shown));
}

}  // namespace jobcard
