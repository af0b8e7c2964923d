#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "model/node_lists.hpp"

namespace jobcard {

int start_job_command(const StartCommandOptions& options) {
  auto start = resolve(options.record, load_settings_aloud());
  if (!start) return fail(start.error(), usage_status);
  start->launcher = options.launcher == "pdsh" ? LauncherKind::pdsh : LauncherKind::srun;
  start->hosts = options.hosts.value_or("");
  if (options.hosts && start->launcher != LauncherKind::pdsh)
    return fail({"--hosts needs --launcher pdsh"}, usage_status);
  if (options.hosts && !count_hosts(*options.hosts)) {
    return fail(
        {"'" + *options.hosts + "' is not a list of hosts", "", "Write it as Slurm does: node[01-04],gpu7."},
        usage_status);
  }
  const auto job = read_job_environment();
  if (!job)
    return fail({"this is not a Slurm job", "",
                 "Use 'jobcard start' in a job script or under salloc, and 'jobcard run' elsewhere."});

  // From here on nothing fails: a script under `set -e` must not end because of us.
  JobRecording recording(job->id());
  recording.start(*job, *start);
  pass_on_warning(recording);
  records_where_asked(start->output, recording.folder());
  return 0;
}

}  // namespace jobcard
