#include <sys/mman.h>

#include <cerrno>

#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "collector/orders.hpp"
#include "os/child.hpp"
#include "os/subprocess.hpp"
#include "scheduler/batch_script.hpp"
#include "sources/system_root.hpp"
#include "sources/task_files.hpp"
#include "wrapper/command.hpp"
#include "wrapper/wrapper.hpp"

namespace jobcard {

int batch_command(const RecordOptions& options, char* const* script) {
  const auto wrapped = SystemRoot().read(script[0]);
  if (!wrapped) return fail(wrapped.error(), run_usage_status);
  const std::string_view original = unwrap_script(*wrapped);
  // The script lives in our memory, so that even SIGKILL leaves no file of it behind.
  const Descriptor copy(::memfd_create("slurm_script", MFD_CLOEXEC));
  if (!write_all(copy.get(), original))
    return fail({"cannot hold the job's script", describe_errno(errno)}, run_usage_status);
  std::vector<std::string> command = interpreter_of(original);
  command.push_back(process_path(::getpid(), "fd/" + std::to_string(copy.get())));
  for (char* const* argument = script + 1; *argument != nullptr; ++argument) command.emplace_back(*argument);
  const std::vector<char*> arguments = to_pointers(command);

  const auto job = read_job_environment();
  const Settings settings = load_settings_aloud();
  auto start = resolve(options, settings);
  JobRecording recording(job ? job->id() : "");
  if (start) start->to_the_end = true;
  if (job && start) recording.start(*job, *start);
  pass_on_warning(recording);
  WrapperPlan plan{arguments.data()};
  plan.other_collector = {job ? job->id() : ""};
  if (settings.probe) plan.probe = find_probe_aloud();
  const int wait_status = wrap(plan).wait_status;
  recording.tell(order::with(order::stop, std::to_string(wait_status)));
  pass_on_warning(recording);
  const auto draw = [&] { print_job_card(STDOUT_FILENO, *job, recording.folder(), wait_status, settings); };
  if (!recording.folder().empty()) run_apart(draw, 10 * second_us);
  end_like(wait_status);
}

}  // namespace jobcard
