#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "collector/orders.hpp"
#include "inquiry/lookup.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

Failure leave_comment_on(const JobComponent& component, const std::string& target, const Settings& settings) {
  const auto summary = look_up({target, settings.dir, settings.slurm_patience_us});
  if (!summary) return summary.error();
  if (!summary->measured.job.cpu_us) return Error{"nothing was recorded"};
  const Snapshot& measured = summary->measured;
  CommentedUsage usage;
  usage.cpu_us = measured.job.cpu_us;
  usage.memory_peak_bytes = summary->memory.peak_bytes;
  const bool has_all_nodes = summary->job.nodes == std::ssize(summary->nodes);
  usage.watched_us =
      has_all_nodes ? measured.job.time_us.value_or(0) - measured.run.joined_us.value_or(0) : 0;
  // To Slurm, the raw id of an array's last task or of a first component means all of them.
  return leave_summary(component.id, usage, settings.slurm_patience_us);
}

}  // namespace

int stop_command(bool leave_comment) {
  const Settings settings = load_settings_aloud();
  const auto job = read_job_environment();
  if (!job)
    return fail({"this is not a Slurm job", "", "Use 'jobcard stop' where you used 'jobcard start'."});
  JobRecording recording(job->id());
  const bool was_recording = recording.tell(order::stop);
  pass_on_warning(recording);
  for (const JobComponent& component : leave_comment ? job->components : std::vector<JobComponent>()) {
    const std::string target =
        was_recording && job->components.size() == 1 ? recording.folder() : component.id;
    if (const Failure failure = leave_comment_on(component, target, settings))
      warn("no summary in the job's comment: " + failure->message());
  }
  return 0;
}

}  // namespace jobcard
