#include "analysis/rest.hpp"

#include <algorithm>

#include "analysis/ending.hpp"
#include "recording/sample.hpp"

namespace jobcard {
namespace {

bool saw_the_script_end(const Recording& file) {
  const RunRecord& run = file.snapshot.run;
  const auto is_script = [](const PartRecord& part) {
    return part.kind == static_cast<std::int64_t>(PartKind::step) && part.name == "batch";
  };
  return run.joined_us && run.end_us && (run.exit_code || run.signal) &&
         std::ranges::any_of(file.snapshot.parts, is_script);
}

}  // namespace

void end_files_with_the_job(Evidence& evidence) {
  Reading end_us;
  Reading terminated_us;
  if (const auto script = std::ranges::find_if(evidence.recordings, saw_the_script_end);
      script != evidence.recordings.end()) {
    end_us = script->snapshot.run.end_us;
    terminated_us = script->snapshot.run.terminated_us;
    evidence.running = false;
  } else if (evidence.accounted && !is_unfinished(evidence.accounted->job.state)) {
    end_us = evidence.accounted->job.elapsed_us;
  } else if (evidence.wait_status && !evidence.selection) {
    // The script has ended, in another component of a heterogeneous job.
    for (const Recording& file : evidence.recordings)
      end_us = std::max({end_us, file.snapshot.job.time_us, file.snapshot.run.joined_us});
    const auto is_over = [](const Recording& file) {
      return file.snapshot.run.end_us || is_at_rest(file.snapshot.run);
    };
    if (std::ranges::all_of(evidence.recordings, is_over)) evidence.running = false;
  }
  if (!end_us) return;
  for (Recording& file : evidence.recordings) {
    RunRecord& run = file.snapshot.run;
    const Reading last_us = std::max(file.snapshot.job.time_us, run.joined_us);
    // One that fell silent earlier may have missed steps.
    if (!run.joined_us || run.end_us || last_us < Reading(*end_us - 3 * flush_period_us)) continue;
    if (is_at_rest(run)) run.end_us = std::max(last_us, end_us);
    if (!run.end_us && !run.terminated_us) run.terminated_us = terminated_us;
  }
}

}  // namespace jobcard
