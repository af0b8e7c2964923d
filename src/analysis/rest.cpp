#include "analysis/rest.hpp"

#include <algorithm>

#include "analysis/ending.hpp"
#include "recording/sample.hpp"

namespace jobcard {

void end_files_at_rest(Evidence& evidence) {
  Reading job_end_us;
  for (const Recording& file : evidence.recordings) {
    const RunRecord& run = file.snapshot.run;
    if (run.joined_us && (run.exit_code || run.signal)) job_end_us = std::max(job_end_us, run.end_us);
  }
  if (!job_end_us && evidence.accounted && !is_unfinished(evidence.accounted->job.state))
    job_end_us = evidence.accounted->job.elapsed_us;
  if (!job_end_us) return;
  bool all_ended = true;
  for (Recording& file : evidence.recordings) {
    Snapshot& node = file.snapshot;
    // One that fell silent earlier may have missed steps.
    if (is_at_rest(node.run) && node.job.time_us > Reading(*job_end_us - 3 * flush_period_us))
      node.run.end_us = std::max(node.job.time_us, job_end_us);
    all_ended = all_ended && node.run.end_us;
  }
  evidence.running = evidence.running && !all_ended;
}

}  // namespace jobcard
