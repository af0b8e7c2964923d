#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "collector/orders.hpp"
#include "collector/relay.hpp"
#include "os/clock.hpp"
#include "sources/system_root.hpp"
#include "sources/task_files.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

bool tell_enclosing_run(const std::string& line) {
  for (pid_t ancestor = ::getppid(); ancestor != 0;) {
    const auto stat = parse_stat(read_once(SystemRoot(), process_path(ancestor, "stat")).value_or(""));
    // A command can be quicker than the collector that is starting beside it.
    for (int tries = stat && stat->name == "jobcard" ? 50 : 1; tries > 0; --tries) {
      if (give_order(socket_below(ancestor), line, 2 * second_us)) return true;
      if (tries > 1) wait_until(-1, 0, monotonic_us() + 4 * millisecond_us);
    }
    ancestor = stat ? stat->parent : 0;
  }
  return false;
}

bool tell_plugin(const JobEnvironment& job, const std::string& line) {
  const JobComponent& first = job.components.front();
  if (folder_of_plugin(first.raw_id).empty()) return false;
  if (!spans_nodes(job)) return give_order(socket_of_plugin(first.raw_id), line, 2 * second_us).has_value();
  if (!job.step.empty()) return false;
  // Only a step reaches the other nodes.
  JobRecording recording(job.id());
  recording.start(job, *resolve({}, load_settings()));
  const bool told = recording.tell(line);
  pass_on_warning(recording);
  return told;
}

}  // namespace

int mark_command(const std::string& name, bool end) {
  constexpr std::size_t longest_name_bytes = 200;
  if (end != name.empty())
    return fail({"give either a name or --end", "", "Try 'jobcard mark solve'."}, usage_status);
  if (name.size() > longest_name_bytes || name.contains('\n')) {
    return fail({"a mark's name must be one line of at most 200 bytes"}, usage_status);
  }
  const std::string line = order::with(order::mark, name);
  const auto job = read_job_environment();
  if (job) {
    JobRecording recording(job->id());
    const bool told = recording.tell(line);
    pass_on_warning(recording);
    if (told) return 0;
  }
  if (!tell_enclosing_run(line) && !(job && tell_plugin(*job, line)))
    warn(
        "the mark is not set: nothing is being recorded from here. Use it after 'jobcard start', or under "
        "'jobcard run'.");
  return 0;
}

}  // namespace jobcard
