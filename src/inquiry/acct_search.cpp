#include "inquiry/acct_search.hpp"

#include <fnmatch.h>
#include <pwd.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "analysis/nodes.hpp"
#include "inquiry/job_files.hpp"
#include "model/launchers.hpp"
#include "model/scan.hpp"
#include "recording/newest_first.hpp"
#include "recording/store.hpp"

namespace jobcard {
namespace {

using Recordings = std::vector<Recording>;

std::vector<Recordings> split_by_node(const Recordings& recordings) {
  std::map<std::pair<std::size_t, std::string>, Recordings> by_name;
  for (const Recording& file : recordings) by_name[node_order(file.snapshot.run.node)].push_back(file);
  std::vector<Recordings> nodes;
  nodes.reserve(by_name.size());
  for (auto& [name, files] : by_name) nodes.push_back(std::move(files));
  return nodes;
}

class Search {
 public:
  Search(const AcctQuery& query, const TakeJobRow& take_row, const TakeProblem& take_problem)
      : query_(query), take_row_(take_row), take_problem_(take_problem) {}

  void run() {
    auto ids = list_store(query_.store);
    if (!ids) return take_problem_(ids.error());
    if (!query_.targets.empty()) keep_targets(*ids);
    NewestFirst jobs(query_.store, *ids);
    std::int64_t listed = 0;
    while (listed < query_.most_jobs.value_or(INT64_MAX)) {
      const auto job = jobs.next();
      // A recording begins after its job does, and before that ends.
      if (!job || job->last_unix_us < query_.since_unix_us) break;
      if (job->first_unix_us <= query_.until_unix_us.value_or(INT64_MAX) && list_job(job->id)) ++listed;
    }
  }

 private:
  void keep_targets(std::vector<std::string>& ids) const {
    std::set<std::string> kept;
    for (const AcctQuery::Target& target : query_.targets) {
      const auto is_named = [&](const std::string& id) { return target.names(id); };
      std::ranges::copy_if(ids, std::inserter(kept, kept.end()), is_named);
      if (query_.misses_targets && std::ranges::none_of(kept, is_named))
        take_problem_(
            {"job " + target.id + " has no recording in " + query_.store, "",
             "'jobcard acct -n all' lists those that have, and 'jobcard history' all that Slurm knows."});
    }
    ids.assign(kept.begin(), kept.end());
  }

  /// The start of a file tells the name, unless a launcher hides it.
  [[nodiscard]] bool may_have_name(const std::vector<std::string>& paths) const {
    if (query_.name_pattern.empty()) return true;
    for (const std::string& path : paths) {
      const auto run = read_identity(path);
      if (!run || run->name.empty() || is_launcher(run->name) || query_.wants_name(run->name)) return true;
      if (run->joined_us) break;  // A whole job's name is that of all its rows.
    }
    return false;
  }

  [[nodiscard]] bool is_in_time(const Recordings& recordings) const {
    return std::ranges::all_of(recordings, [&](const Recording& file) {
      const Reading start_us = file.snapshot.run.start_unix_us;
      Reading end_us = start_us;
      add_known(end_us, elapsed_us(file.snapshot));
      return start_us >= query_.since_unix_us && end_us <= query_.until_unix_us.value_or(INT64_MAX);
    });
  }

  const std::string& user_name(uid_t owner) {
    const auto [known, is_new] = user_names_.try_emplace(owner, std::to_string(owner));
    if (const passwd* const entry = is_new ? ::getpwuid(owner) : nullptr) known->second = entry->pw_name;
    return known->second;
  }

  /// Returns whether anything of it was wanted.
  bool list_job(const std::string& id) {
    const auto paths = list_recordings(query_.store + "/" + id);
    if (paths && (paths->empty() || !may_have_name(*paths))) return false;
    // Only a Slurm job has steps, the earliest of which may have left its summary.
    auto files = paths ? read_fresh_files(*paths, start_of_run_id(id) ? Depth::card : Depth::all_threads)
                       : paths.error();
    if (!files) take_problem_(files.error());
    if (!files) return false;
    if (files->recordings.size() < paths->size())
      take_problem_({"job " + id + " lacks some figures", "not all of its files can be read"});
    const AcctJob job{id, user_name(files->recordings.front().owner.value_or(0))};
    if (!query_.users.empty() && !list_contains(query_.users, job.user)) return false;
    std::vector<Evidence> attempts = sort_into_attempts(std::move(*files), {});
    std::ranges::reverse(attempts);
    std::set<std::string> steps;
    bool listed = false;
    for (const Evidence& attempt : attempts) {
      const std::vector<std::string> own_steps = acct_steps(attempt.recordings);
      steps.insert(own_steps.begin(), own_steps.end());
      if (is_in_time(attempt.recordings) && list_attempt(job, attempt.recordings, own_steps)) listed = true;
    }
    for (const AcctQuery::Target& target : query_.targets) {
      if (query_.misses_targets && target.id == id && !target.step.empty() && !steps.contains(target.step))
        take_problem_({"job " + id + " has no recording of step " + target.step, "",
                       "'jobcard acct -j " + id + "' lists its steps."});
    }
    return listed;
  }

  bool list_attempt(const AcctJob& job, const Recordings& recordings, const std::vector<std::string>& steps) {
    const auto nodes = query_.rows == AcctRows::steps ? std::vector<Recordings>() : split_by_node(recordings);
    std::set<std::string> listed;
    for (const std::string& step : steps) {
      const auto row = query_.wants_step(job.id, step) ? acct_row(recordings, step) : std::nullopt;
      if (!row || !query_.wants_name(row->application)) continue;
      listed.insert(step);
      if (query_.rows == AcctRows::steps) take_row_(job, *row);
      if (query_.rows != AcctRows::nodes) continue;
      for (const Recordings& node : nodes) {
        auto own = acct_row(node, step);
        if (!own) continue;
        own->application = row->application;
        own->node = node.front().snapshot.run.node;
        take_row_(job, *own);
      }
    }
    if (query_.rows != AcctRows::loops || listed.empty()) return !listed.empty();
    for (const Recordings& node : nodes) {
      std::ranges::for_each(std::views::reverse(node),
                            [&](const Recording& file) { list_loops(job, file, listed); });
    }
    return true;
  }

  void list_loops(const AcctJob& job, const Recording& file, const std::set<std::string>& steps) const {
    LoopRows rows(file.snapshot, [&](const AcctRow& row) {
      if (steps.contains(row.step)) take_row_(job, row);
    });
    if (const Failure failure = read_series(file.path, [&](const Series& block) { rows.add(block); }))
      take_problem_(*failure);
    rows.finish();
  }

  const AcctQuery& query_;
  const TakeJobRow& take_row_;
  const TakeProblem& take_problem_;
  std::map<uid_t, std::string> user_names_;
};

}  // namespace

bool AcctQuery::Target::names(const std::string& job_id) const {
  return job_id.starts_with(id) && (job_id == id || job_id[id.size()] == '_' || job_id[id.size()] == '+');
}

bool AcctQuery::Target::names(const std::string& job_id, const std::string& job_step) const {
  return names(job_id) && (step.empty() || step == job_step);
}

bool AcctQuery::wants_step(const std::string& job_id, const std::string& step) const {
  return targets.empty() ||
         std::ranges::any_of(targets, [&](const Target& target) { return target.names(job_id, step); });
}

bool AcctQuery::wants_name(const std::string& name) const {
  return name_pattern.empty() || name_pattern == name ||
         ::fnmatch(name_pattern.c_str(), name.c_str(), 0) == 0;
}

void search_recordings(const AcctQuery& query, const TakeJobRow& take_row, const TakeProblem& take_problem) {
  Search(query, take_row, take_problem).run();
}

}  // namespace jobcard
