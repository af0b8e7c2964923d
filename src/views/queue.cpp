#include "views/queue.hpp"

#include <algorithm>
#include <map>

#include "model/printable.hpp"
#include "scheduler/values.hpp"
#include "views/terminal.hpp"

namespace jobcard {
namespace {

using Group = std::vector<const QueuedJob*>;

std::vector<Group> fold_alike(const std::vector<QueuedJob>& jobs, bool fold) {
  const auto key_of = [](const QueuedJob& job) {
    return std::tie(job.user, job.name, job.partition, job.state, job.reason);
  };
  std::map<decltype(key_of(jobs.front())), Group> alike;
  for (const QueuedJob& job : jobs) alike[key_of(job)].push_back(&job);
  std::vector<Group> groups;
  for (const QueuedJob& job : jobs) {
    const Group& group = alike.at(key_of(job));
    if (!fold || group.size() < 3) {
      groups.push_back({&job});
    } else if (group.front() == &job) {
      groups.push_back(group);
    }
  }
  return groups;
}

/// The earliest, to the minute. Slurm's form sorts by time.
std::string start_of(const Group& group) {
  std::string earliest = "N/A";
  for (const QueuedJob* job : group) {
    if (parse_slurm_time(job->start)) earliest = std::min(earliest, job->start.substr(0, 16));
  }
  return earliest;
}

std::string nodes_or_reason(const Group& group) {
  const QueuedJob& first = *group.front();
  std::int64_t count = 0;
  for (const QueuedJob* job : group) count += count_array_tasks(job->id).value_or(1);
  const std::string how_many = count > 1 ? "[" + std::to_string(count) + " jobs] " : "";
  if (first.state != "PENDING") return how_many + first.node_list + (group.size() > 1 ? ",..." : "");
  const std::string_view words = explain_reason(first.reason);
  return how_many + "(" + first.reason + ")" + (words.empty() ? "" : " ") + std::string(words);
}

}  // namespace

std::string queue_text(const std::vector<QueuedJob>& jobs, bool fold, bool show_user) {
  if (jobs.empty()) return "No jobs are waiting or running.\n";
  std::vector<std::string> headings{"<JOBID", "<PARTITION",       "<NAME", "TIME", "START_TIME",
                                    "<STATE", "<NODELIST(REASON)"};
  if (show_user) headings.insert(headings.begin() + 1, "<USER");
  TextTable table(headings);
  for (const Group& group : fold_alike(jobs, fold)) {
    const QueuedJob& first = *group.front();
    std::vector<std::string> cells{printable(first.id, 24) + (group.size() > 1 ? ",..." : ""),
                                   printable(first.partition, 16),
                                   printable(first.name, 20),
                                   printable(first.elapsed),
                                   printable(start_of(group)),
                                   printable(first.state),
                                   printable(nodes_or_reason(group))};
    if (show_user) cells.insert(cells.begin() + 1, printable(first.user));
    table.add_row(std::move(cells));
  }
  return table.lines();
}

}  // namespace jobcard
