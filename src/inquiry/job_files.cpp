#include "inquiry/job_files.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "allocation/control.hpp"
#include "analysis/ending.hpp"
#include "analysis/nodes.hpp"
#include "collector/orders.hpp"
#include "os/clock.hpp"
#include "recording/store.hpp"

namespace jobcard {
namespace {

struct Group {
  std::vector<Recording> recordings;
  std::int64_t start_s = INT64_MAX;
};

/// How far a recording's start is from an attempt's time, and then from its start.
std::pair<std::int64_t, std::int64_t> distance_s(const Group& group, const AccountingRow& row) {
  const std::int64_t from_s = row.start_unix_s.value_or(row.submit_unix_s.value_or(0));
  return {std::max({from_s - group.start_s, group.start_s - row.end_unix_s.value_or(group.start_s),
                    std::int64_t{0}}),
          std::abs(group.start_s - from_s)};
}

/// A million threads would take more memory than a login node allows. So beyond the first nodes a card keeps
/// only each process's busiest thread, unless threads waited there.
Result<Recording> read_nth(const std::string& path, Depth depth, std::size_t number) {
  constexpr std::size_t files_in_full = 1024;
  auto file = read_recording(path, depth);
  if (!file || depth != Depth::card || number < files_in_full) return file;
  Snapshot& node = file->snapshot;
  if (node.job.wait_us > Reading(node.job.cpu_us.value_or(0) / 200)) return file;
  std::map<Reading, const ThreadRecord*> busiest;
  for (const ThreadRecord& thread : node.threads) {
    const ThreadRecord*& kept = busiest[thread.process_serial];
    if (kept == nullptr || thread.cpu_us > kept->cpu_us) kept = &thread;
  }
  std::vector<ThreadRecord> threads;
  threads.reserve(busiest.size());
  for (const auto& [process, thread] : busiest) threads.push_back(*thread);
  node.threads = std::move(threads);
  // One core still tells how many hardware threads each has.
  const Reading core = node.cpus.empty() ? std::nullopt : node.cpus.front().core;
  std::erase_if(node.cpus, [&](const CpuRecord& cpu) { return !core || cpu.core != core; });
  node.cpus.shrink_to_fit();
  return file;
}

}  // namespace

Result<std::vector<Recording>> read_files(const std::vector<std::string>& paths, Depth depth) {
  std::vector<Recording> recordings;
  recordings.reserve(paths.size());
  Failure failure;
  for (const std::string& path : paths) {
    if (auto recording = read_nth(path, depth, recordings.size())) {
      recordings.push_back(std::move(*recording));
    } else if (!failure) {
      failure = recording.error();
    }
  }
  if (failure && recordings.empty()) return *failure;
  if (failure) recordings.front().damaged = true;
  return recordings;
}

Result<JobFiles> read_fresh_files(const std::vector<std::string>& paths, Depth depth) {
  auto recordings = read_files(paths, depth);
  if (!recordings) return recordings.error();
  JobFiles files{std::move(*recordings)};
  std::optional<bool> control_answered;
  for (Recording& recording : files.recordings) {
    const RunRecord& run = recording.snapshot.run;
    if (run.end_us) continue;
    if (run.joined_us && !control_answered) control_answered = JobRecording(run.job_id).tell(order::flush);
    const bool running = (run.joined_us && control_answered == true) || refresh_if_running(recording);
    // Even if it is not running now, it may have ended since we read it.
    const auto number = static_cast<std::size_t>(&recording - files.recordings.data());
    if (auto fresh = read_nth(recording.path, depth, number)) recording = std::move(*fresh);
    files.running = files.running || (running && !recording.snapshot.run.end_us);
  }
  return files;
}

JobFiles await_files(const std::string& folder, const std::string& tag, std::int64_t nodes,
                     std::int64_t patience_us, const std::function<bool(const Snapshot&)>& wanted,
                     const std::function<bool(const Snapshot&)>& complete) {
  const std::int64_t deadline_us = monotonic_us() + patience_us;
  std::map<std::string, Recording> by_node;
  std::set<std::string> settled_paths;
  const auto read_again = [&](const std::string& path) {
    if (settled_paths.contains(path) || path.find(tag, folder.size()) == std::string::npos) return;
    auto recording = read_recording(path, Depth::card);
    if (!recording || recording->snapshot.run.node.empty()) return;
    const bool is_wanted = wanted(recording->snapshot);
    if (recording->snapshot.run.end_us || (is_wanted && complete(recording->snapshot)))
      settled_paths.insert(path);
    if (!is_wanted) return;
    Recording& latest = by_node[recording->snapshot.run.node];
    if (latest.path <= path) latest = std::move(*recording);
  };
  for (std::int64_t pause_us = 2 * millisecond_us;; pause_us = std::min(2 * pause_us, second_us / 4)) {
    const auto paths = list_recordings(folder);
    if (paths) std::for_each(paths->begin(), paths->end(), read_again);
    const auto done = std::count_if(by_node.begin(), by_node.end(),
                                    [&](const auto& entry) { return complete(entry.second.snapshot); });
    if (done >= (nodes > 0 ? nodes : std::ssize(by_node)) || monotonic_us() >= deadline_us) break;
    wait_until(-1, 0, std::min(monotonic_us() + pause_us, deadline_us));
  }
  JobFiles files;
  for (auto& [node, recording] : by_node) {
    files.running = files.running || !ending_us(recording.snapshot.run);
    files.recordings.push_back(std::move(recording));
  }
  return files;
}

std::vector<Evidence> sort_into_attempts(JobFiles files, std::vector<AccountedJob> rows) {
  constexpr std::int64_t largest_skew_s = 3600;
  const auto is_far_from = [](std::int64_t start_s, const AccountedJob& row) {
    return distance_s({{}, start_s}, row.job).first > largest_skew_s;
  };
  const std::string cluster = rows.empty() ? "" : rows.back().job.cluster;
  std::map<std::pair<Reading, std::string>, Group> groups;
  for (Recording& recording : files.recordings) {
    const RunRecord& run = recording.snapshot.run;
    const std::int64_t start_s = run.start_unix_us.value_or(0) / second_us;
    const bool other_cluster = !cluster.empty() && !run.cluster.empty() && run.cluster != cluster;
    const bool other_job = !rows.empty() && std::ranges::all_of(rows, [&](const AccountedJob& row) {
      return is_far_from(start_s, row);
    });
    if (other_cluster || other_job) continue;
    Group& group = groups[{run.attempt, run.cluster}];
    group.start_s = std::min(group.start_s, start_s);
    group.recordings.push_back(std::move(recording));
  }
  std::vector<Evidence> attempts;
  attempts.reserve(rows.size() + groups.size());
  for (AccountedJob& row : rows) attempts.push_back({{}, std::move(row)});
  for (auto& [key, group] : groups) {
    Evidence* nearest = nullptr;
    for (Evidence& attempt : attempts) {
      if (!attempt.accounted || !attempt.recordings.empty()) continue;
      if (nearest == nullptr ||
          distance_s(group, attempt.accounted->job) < distance_s(group, nearest->accounted->job))
        nearest = &attempt;
    }
    (nearest != nullptr ? *nearest : attempts.emplace_back()).recordings = std::move(group.recordings);
  }
  if (!attempts.empty()) attempts.back().running = files.running;
  return attempts;
}

bool began_during(Reading start_unix_us, const AccountingRow& attempt) {
  const std::int64_t start_s = start_unix_us.value_or(0) / second_us;
  return start_s + 2 >= attempt.start_unix_s.value_or(INT64_MAX) &&
         start_s <= attempt.end_unix_s.value_or(start_s);
}

Evidence evidence_of_attempt(JobFiles files, const AccountedJob& attempt) {
  std::erase_if(files.recordings, [&](const Recording& file) {
    return !began_during(file.snapshot.run.start_unix_us, attempt.job);
  });
  Evidence evidence = std::move(sort_into_attempts(std::move(files), {attempt}).front());
  evidence.running = evidence.running && is_unfinished(attempt.job.state);
  return evidence;
}

}  // namespace jobcard
