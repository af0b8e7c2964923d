// Omnistat's commands that record, also under their earlier name, Omniwatch.

#include <filesystem>

#include "cli/recording.hpp"
#include "compat/stand_in.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

int start(const Call& call) {
  auto options =
      resolve({.output = {}, .interval = call.get("--interval"), .store = {}}, load_settings_aloud());
  if (!options) return fail(options.error(), usage_status);
  const auto job = read_job_environment();
  if (!job) return call.mistake("this is not a Slurm job", 1);
  const std::string store = omnistat_store();
  if (!store.empty()) options->store = store;

  // From here on nothing fails: a script under `set -e` must not end because of us.
  if (call.has("--use_pdsh")) {
    StartOptions with_pdsh = *options;
    with_pdsh.launcher = LauncherKind::pdsh;
    JobRecording trial(job->id());
    trial.start(*job, with_pdsh);
    const std::string warning = trial.take_warning();
    if (warning.starts_with("not recording")) {
      warn(
          "pdsh reached no node, so srun starts the recording, as a step. 'jobcard start --launcher pdsh' "
          "says why.");
    } else if (!warning.empty()) {
      warn(warning);
    }
  }
  JobRecording recording(job->id());
  recording.start(*job, *options);  // It joins a recording that is running.
  pass_on_warning(recording);
  std::error_code ignored;
  if (!store.empty() && !recording.folder().empty() &&
      !recording.folder().starts_with(std::filesystem::absolute(store, ignored).string()))
    warn("not recording in " + store + ": the job is already being recorded in " + recording.folder() + ".");
  return 0;
}

int start_or_stop(const Call& call) {
  if (call.has("--start") == call.has("--stop")) return call.mistake("give either --start or --stop");
  return call.has("--start") ? start(call) : stop_command(false);
}

int annotate(const Call& call) {
  const Text mode = call.get("--mode");
  const std::string text = call.get("--text").value_or("");
  if (mode == "stop") return mark_command("", true);
  if (mode != "start" || text.empty()) return call.mistake("give --mode start with --text, or --mode stop");
  return mark_command(text, false);
}

}  // namespace

const StandIn omnistat_usermode{
    "omni_util.py,omnistat-usermode", "--start --stop --interval= --use_pdsh", false,
    "--start [--interval SECONDS] [--use_pdsh] | --stop\n\n"
    "As 'jobcard start' and 'jobcard stop'. Recordings go to OMNISTAT_VICTORIA_DATADIR,\n"
    "OMNIWATCH_PROMSERVER_DATADIR or JOBCARD_DIR, whichever is set first.",
    start_or_stop};

const StandIn omnistat_annotate{"omnistat-annotate", "--mode= --text=", false,
                                "--mode start --text LABEL | --mode stop\n\nAs 'jobcard mark'.", annotate};

}  // namespace jobcard
