#include <map>

#include "analysis/profile.hpp"

namespace jobcard {

OpenMpSummary summarise_openmp(const std::vector<Snapshot>& nodes) {
  // A runtime ends threads and starts others as teams change size, so only those that lived at once count.
  struct Team {
    Reading work_us;
    Reading most_work_us;
    std::multimap<Reading, int> changes;
  };
  std::map<Reading, Team> by_process;
  for (const Snapshot& node : nodes) {
    for (const ThreadRecord& thread : node.threads) {
      if (!thread.openmp_work_us) continue;
      Team& team = by_process[thread.process_serial];
      add_known(team.work_us, thread.openmp_work_us);
      team.most_work_us = std::max(team.most_work_us, thread.openmp_work_us);
      team.changes.emplace(thread.start_us, 1);
      team.changes.emplace(std::max(thread.start_us, thread.time_us), -1);
    }
  }
  OpenMpSummary openmp;
  Figure if_all_were_busiest_s;
  for (const auto& [process, team] : by_process) {
    std::int64_t threads = 0;
    std::int64_t most_threads = 0;
    for (const auto& [time_us, change] : team.changes)
      most_threads = std::max(most_threads, threads += change);
    if (most_threads < 2) continue;
    const Figure work_s = as_seconds(team.work_us);
    add_known(openmp.work_s, work_s);
    add_known(if_all_were_busiest_s,
              std::max(work_s, product(as_seconds(team.most_work_us), as_figure(most_threads))));
    openmp.most_threads = std::max(openmp.most_threads, Reading(most_threads));
  }
  openmp.load_balance = ratio(openmp.work_s, if_all_were_busiest_s);
  return openmp;
}

}  // namespace jobcard
