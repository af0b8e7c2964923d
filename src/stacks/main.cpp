// Lists the stacks of a job's processes on this node. `jobcard stacks` runs it, as one of:
//   jobcard-stacks run RUN_ID STEP
//   jobcard-stacks job RAW_JOB_ID STEP FOLDER
// An empty STEP means all.

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

#include "collector/orders.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "recording/store.hpp"
#include "sources/launch.hpp"
#include "sources/task_files.hpp"
#include "stacks/node_stacks.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t unwinding_patience_us = 40 * second_us;
constexpr unsigned int longest_life_s = 60;

/// Those that no collector follows are known by Slurm's variables.
void add_unrecorded(std::map<pid_t, Resident>& residents, const std::string& raw_job_id) {
  for (const pid_t pid : numbered_entries("/proc")) {
    struct stat owner{};
    if (residents.contains(pid) || ::stat(process_path(pid, "").c_str(), &owner) != 0 ||
        owner.st_uid != ::geteuid())
      continue;
    const auto environment = SystemRoot().read(process_path(pid, "environ"));
    if (!environment || find_variable(*environment, "SLURM_JOB_ID") != raw_job_id) continue;
    const auto launch = parse_launch(*environment);
    residents[pid] = {pid, launch ? Reading(launch->rank) : std::nullopt,
                      std::string(find_variable(*environment, "SLURM_STEP_ID"))};
  }
}

std::vector<Resident> find_job(const std::string& raw_job_id, const std::string& folder) {
  if (auto whole = ask_census(socket_of_job(raw_job_id))) return *whole;
  std::map<pid_t, Resident> residents;
  add_unrecorded(residents, raw_job_id);
  const auto paths = list_recordings(folder);
  for (const std::string& path : paths ? *paths : std::vector<std::string>()) {
    const auto run = path.contains("@" + host_name() + ".") ? read_identity(path) : std::nullopt;
    if (!run) continue;
    for (Resident& one : ask_census(socket_of_run(run->id, run->node)).value_or(std::vector<Resident>())) {
      one.step = run->step.empty() ? residents[one.pid].step : run->step;
      residents[one.pid] = std::move(one);
    }
  }
  std::vector<Resident> all;
  all.reserve(residents.size());
  for (auto& [pid, one] : residents) all.push_back(std::move(one));
  return all;
}

/// Neither Ctrl-Z nor the job's memory limit may hit the job because of us.
void stay_harmless() {
  static_cast<void>(std::signal(SIGTSTP, SIG_IGN));
  static_cast<void>(std::signal(SIGALRM, SIG_DFL));
  ::alarm(longest_life_s);
  write_all(Descriptor(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)).get(), "1000");
}

int list_stacks(const std::vector<std::string>& words) {
  const bool of_job = words.size() == 5 && words[1] == "job";
  if (!of_job && (words.size() != 4 || words[1] != "run")) {
    write_all(STDERR_FILENO, "This is a part of 'jobcard stacks'. Run that instead.\n");
    return 2;
  }
  stay_harmless();
  const std::int64_t deadline_us = monotonic_us() + unwinding_patience_us;
  auto residents = of_job ? find_job(words[2], words[4]) : ask_census(socket_of_run(words[2], host_name()));
  if (!residents) {
    write_all(STDERR_FILENO, "the collector does not answer\n");
    return 1;
  }
  const std::string& step = words[3];
  std::erase_if(*residents, [&](const Resident& one) {
    return !step.empty() && (one.step.empty() ? "batch" : one.step) != step;
  });
  StackListing listing;
  listing.by_node[host_name()] = read_stacks(*residents, deadline_us);
  return write_all(STDOUT_FILENO, listing.lines()) ? 0 : 1;
}

}  // namespace
}  // namespace jobcard

int main(int count, char** words) {
  try {
    return jobcard::list_stacks({words, words + count});
  } catch (const std::exception& error) {
    jobcard::write_all(STDERR_FILENO, std::string(error.what()) + "\n");
    return 1;
  }
}
