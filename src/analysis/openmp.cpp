#include <algorithm>

#include "analysis/profile.hpp"

namespace jobcard {

OpenMpSummary summarise_openmp(const std::vector<Snapshot>& nodes) {
  OpenMpSummary openmp;
  for (const Snapshot& node : nodes) {
    for (const ProcessRecord& process : node.processes) {
      if (process.openmp_threads < Reading(2) || !process.openmp_work_us) continue;
      add_known(openmp.work_s, as_seconds(process.openmp_work_us));
      // Workers may begin a moment before their leader.
      add_known(openmp.teams_s, as_seconds(std::max(process.openmp_teams_us, process.openmp_work_us)));
      openmp.most_threads = std::max(openmp.most_threads, process.openmp_threads);
    }
  }
  openmp.work_percent = percent_of(openmp.work_s, openmp.teams_s);
  return openmp;
}

}  // namespace jobcard
