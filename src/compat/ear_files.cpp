#include "compat/ear_files.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>

#include <cerrno>

#include "compat/ear_csv.hpp"
#include "inquiry/job_files.hpp"
#include "model/scan.hpp"
#include "os/descriptor.hpp"
#include "recording/store.hpp"

namespace jobcard {
namespace {

using Recordings = std::vector<Recording>;

/// One write, so that steps that end together do not mix their lines.
Failure append(const std::string& path, AcctRows rows, const std::string& lines) {
  constexpr int flags = O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK;
  Descriptor file(::open(path.c_str(), flags | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR));
  const bool is_new = static_cast<bool>(file);
  if (!is_new && errno == EEXIST) file = Descriptor(::open(path.c_str(), flags));
  if (file && write_all(file.get(), is_new ? ear_csv_header(rows) + lines : lines)) return std::nullopt;
  return Error{"cannot write " + path, describe_errno(errno),
               "Give --ear-user-db a prefix in a folder that exists, and that you can write to."};
}

AcctJob job_of(const Recording& file) {
  const RunRecord& run = file.snapshot.run;
  const passwd* const owner = file.owner ? ::getpwuid(*file.owner) : nullptr;
  return {run.job_id.empty() ? run.id : run.job_id, owner != nullptr ? owner->pw_name : ""};
}

/// Whether the middle of `loop` is in the time of `whole`.
bool lies_in(const AcctRow& loop, const AcctRow& whole) {
  const double middle_s = to_seconds(loop.start_unix_us.value_or(0) - whole.start_unix_us.value_or(0)) +
                          loop.elapsed_s.value_or(0) / 2;
  return middle_s >= 0 && middle_s <= whole.elapsed_s;
}

Failure append_node(const std::string& prefix, const Recordings& files, const AcctRow& whole, bool by_time) {
  const AcctJob job = job_of(files.front());
  std::string lines;
  for (const Recording& file : files) {
    LoopRows loops(file.snapshot, [&](AcctRow loop) {
      if (by_time ? !lies_in(loop, whole) : loop.step != whole.step) return;
      loop.step = whole.step;
      lines += ear_csv_line(AcctRows::loops, job, loop, whole.start_unix_us);
    });
    if (auto failure = read_series(file.path, [&](const Series& block) { loops.add(block); })) return failure;
    loops.finish();
  }
  const std::string stem = prefix + "." + whole.node + ".time";
  if (auto failure = append(stem + ".csv", AcctRows::nodes, ear_csv_line(AcctRows::nodes, job, whole)))
    return failure;
  return append(stem + ".loops.csv", AcctRows::loops, lines);
}

Failure append_step(const std::string& prefix, Recordings recordings, const std::string& step,
                    const std::optional<Selection>& part) {
  std::ranges::sort(recordings, {}, [](const Recording& file) { return file.snapshot.run.start_unix_us; });
  std::map<std::string, Recordings> by_node;
  for (Recording& file : recordings) by_node[file.snapshot.run.node].push_back(std::move(file));
  Failure failure = Error{"EAR's files were not written", "step " + step + " was not recorded"};
  for (const auto& [node, files] : by_node) {
    auto row = acct_row(files, step, part);
    if (!row) continue;
    row->node = node;
    failure = append_node(prefix, files, *row, !parse_integer(step));
    if (failure) break;
  }
  return failure;
}

}  // namespace

Failure append_ear_files(const EarFilesOrder& order) {
  auto paths = list_recordings(order.folder);
  if (!paths) return paths.error();
  if (!order.node.empty())
    std::erase_if(*paths, [&](const auto& path) { return !path.ends_with("@" + order.node + ".jobcard"); });
  if (paths->empty())
    return Error{"EAR's files were not written", "there is no recording in " + order.folder};
  auto files = read_fresh_files(*paths, Depth::all_threads);
  if (!files) return files.error();
  const Recordings recordings = std::move(sort_into_attempts(std::move(*files), {}).back().recordings);
  std::vector<std::string> steps = order.step.empty() ? acct_steps(recordings) : std::vector{order.step};
  if (steps.size() > 1) std::erase(steps, script_step);
  for (const std::string& step : steps) {
    if (auto failure = append_step(order.prefix, recordings, step, {})) return failure;
  }
  return std::nullopt;
}

Failure append_ear_files(const std::string& prefix, const JobSummary& run,
                         const std::optional<Selection>& part) {
  std::vector<std::string> paths;
  for (const SeriesFile& file : run.files) {
    if (!file.path.empty()) paths.push_back(file.path);
  }
  if (paths.empty()) return Error{"EAR's files were not written", "the recording could not be stored"};
  auto recordings = read_files(paths, Depth::all_threads);
  if (!recordings) return recordings.error();
  const std::string step =
      part && part->kind == PartKind::step ? part->name : acct_steps(*recordings).front();
  return append_step(prefix, std::move(*recordings), step, part);
}

}  // namespace jobcard
