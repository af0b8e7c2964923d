#include "inquiry/stacks.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "allocation/launchers.hpp"
#include "collector/orders.hpp"
#include "collector/protocol.hpp"
#include "collector/questions.hpp"
#include "model/node_lists.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "recording/store.hpp"
#include "scheduler/slurm_command.hpp"
#include "scheduler/squeue.hpp"
#include "scheduler/values.hpp"
#include "sources/system_root.hpp"

namespace jobcard {
namespace {

namespace fs = std::filesystem;

/// Longer than the reader lets itself live, and than a step takes to start.
constexpr std::int64_t reader_patience_us = 90 * second_us;

Result<std::string> find_reader() {
  const std::string path = installed_file("libexec/jobcard/" + std::string(stack_reader_name));
  if (::access(path.c_str(), X_OK) == 0) return path;
  return Error{"cannot run " + path, describe_errno(errno), "Install jobcard with 'cmake --install'."};
}

Failure run_reader(const Invocation& invocation, StackListing& listing) {
  listing.taken_unix_us = unix_time_us();
  const Failure failure = ask_slurm(
      invocation.arguments, reader_patience_us, [&](std::string_view line) { listing.read_line(line); },
      invocation.inherits);
  if (!failure) return std::nullopt;
  return Error{"the stacks cannot be read", failure->cause.empty() ? failure->what : failure->cause};
}

/// What a target names. `run` is of the folder's latest recording, or of its latest that runs here.
struct Subject {
  std::string job_id{};
  std::string step{};
  std::string folder{};
  std::optional<RunRecord> run{};
  bool runs_here = false;
};

void find_run(Subject& subject) {
  const auto paths = list_recordings(subject.folder);
  for (const std::string& path : paths ? *paths : std::vector<std::string>()) {
    const bool is_local = path.contains("@" + host_name() + ".");
    subject.runs_here = is_local && ask_standing(socket_of_run(run_id_of(path), host_name()));
    if (!subject.run || subject.runs_here) subject.run = read_identity(path);
    if (subject.runs_here) break;
  }
}

Result<Subject> find_subject(const StacksQuestion& question) {
  std::string target = question.target;
  if (const auto here = target.empty() ? read_job_environment() : std::nullopt) target = here->id();
  std::error_code ignored;
  const bool is_folder = fs::is_directory(target, ignored);
  Subject subject;
  if (is_job_id(target) && !target.contains('[') && !(is_folder && latest_folder(target))) {
    std::string_view rest = target;
    subject.job_id = take_until(rest, '.');
    subject.step = rest;
    subject.folder = question.store + "/" + subject.job_id;
    if (fs::is_directory(subject.folder + "+0", ignored)) subject.folder += "+0";  // A heterogeneous job.
  } else {
    const std::string wanted = is_folder ? target : (fs::path(question.store) / target).string();
    if (!target.empty() && !fs::is_directory(wanted, ignored))
      return Error{"there is no job '" + target + "'",
                   "it is not a job's id, a folder, or a run in " + question.store,
                   "'jobcard stacks' alone shows the latest run."};
    const auto folder = latest_folder(wanted);
    if (!folder) return folder.error();
    subject.folder = fs::absolute(*folder, ignored);
  }
  find_run(subject);
  if (subject.job_id.empty() && subject.run) subject.job_id = subject.run->job_id;
  return subject;
}

/// Nothing if it does not run.
Result<std::optional<StackListing>> take_stacks(const Subject& subject, std::int64_t slurm_patience_us) {
  Result<std::optional<StackListing>> of_job = std::optional<StackListing>();
  if (!subject.job_id.empty())
    of_job = take_stacks_of_job(subject.job_id, subject.step, subject.folder, slurm_patience_us);
  if ((of_job && *of_job) || !subject.runs_here || !subject.run) return of_job;
  auto here = take_stacks_here(subject.run->id, subject.run->joined_us ? subject.step : "");
  if (!here) return here.error();
  here->nodes_asked = subject.run->nodes.value_or(1);
  return std::optional(std::move(*here));
}

std::optional<StackListing> read_stored(const Subject& subject) {
  for (const std::string& path : list_stored_stacks(subject.folder)) {
    // A folder that the user named may hold earlier runs.
    if (subject.job_id.empty() && subject.run && run_id_of(path) != subject.run->id) continue;
    const auto text = SystemRoot().read(path);
    StackListing listing;
    for (std::string_view rest = text ? std::string_view(*text) : ""; !rest.empty();)
      listing.read_line(take_until(rest, '\n'));
    if (!listing.by_node.empty()) return listing;
  }
  return std::nullopt;
}

Error explain_absence(const Subject& subject, const std::string& id, bool only_stored) {
  const std::string remedy = "'jobcard run --kill-on-hang DURATION' stores them before it ends a job.";
  if (only_stored) return {"no stacks of " + id + " are stored", "", remedy};
  if (subject.job_id.empty() && subject.run && subject.run->node != host_name())
    return {id + " was started on " + subject.run->node, "", "Outside Slurm, run 'jobcard stacks' there."};
  return {id + " is not running, and no stacks of it are stored", "", remedy};
}

}  // namespace

Result<StackListing> take_stacks_here(const std::string& run_id, const std::string& step) {
  const auto reader = find_reader();
  if (!reader) return reader.error();
  StackListing listing;
  const auto without_probe = [](std::string_view name) { return name != "LD_PRELOAD"; };
  if (Failure failure = run_reader({{*reader, "run", run_id, step}, without_probe}, listing)) return *failure;
  return listing;
}

Result<std::optional<StackListing>> take_stacks_of_job(const std::string& job_id, const std::string& step,
                                                       const std::string& folder,
                                                       std::int64_t slurm_patience_us) {
  const auto reader = find_reader();
  if (!reader) return reader.error();
  auto jobs = ask_queue({"--jobs=" + job_id}, slurm_patience_us);
  if (!jobs && jobs.error().cause.contains("Invalid job id")) return std::optional<StackListing>();
  if (!jobs) return jobs.error();
  std::erase_if(*jobs, [](const QueuedJob& job) { return job.state != "RUNNING"; });
  if (jobs->empty()) return std::optional<StackListing>();
  if (jobs->front().id.starts_with(job_id + "_"))
    return Error{"job " + job_id + " is an array", "", "Name one task, as in " + jobs->front().id + "."};
  StackListing listing;
  Failure failure;
  for (const QueuedJob& job : *jobs) {
    const std::int64_t nodes = count_hosts(job.node_list).value_or(1);
    add_known(listing.nodes_asked, nodes);
    if (Failure own = run_reader(
            visit_with_srun(job.raw_id, nodes, {*reader, "job", job.raw_id, step, folder}), listing))
      failure = std::move(own);
  }
  if (failure && listing.by_node.empty()) return *failure;
  return std::optional(std::move(listing));
}

Failure store_stacks(const StackListing& listing, const std::string& folder, const std::string& run_id) {
  const std::string path = folder + "/" + run_id + std::string(stacks_extension);
  const Descriptor file(
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file && write_all(file.get(), listing.lines()) && ::fsync(file.get()) == 0) return std::nullopt;
  return Error{"cannot store the stacks in " + path, describe_errno(errno)};
}

Result<FoundStacks> find_stacks(const StacksQuestion& question) {
  const auto subject = find_subject(question);
  if (!subject) return subject.error();
  const std::string id = subject->job_id.empty() && subject->run ? subject->run->id : subject->job_id;
  auto live = question.only_stored ? std::optional<StackListing>()
                                   : take_stacks(*subject, question.slurm_patience_us);
  if (live && *live)
    return FoundStacks{id + (subject->step.empty() ? "" : "." + subject->step), std::move(**live)};
  if (auto stored = read_stored(*subject)) return FoundStacks{id, std::move(*stored), true};
  return live ? explain_absence(*subject, "job " + id, question.only_stored) : live.error();
}

}  // namespace jobcard
