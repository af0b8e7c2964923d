#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "cli/adviser.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "inquiry/lookup.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"
#include "os/line_reader.hpp"
#include "scheduler/job_filter.hpp"
#include "scheduler/sacct_window.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

Result<JobFilter> make_filter(const HistoryOptions& options) {
  const std::int64_t now_s = unix_time_us() / second_us;
  if (options.span && options.since) return Error{"give either a span or --since"};
  JobFilter filter;
  Text since = options.since ? options.since : options.span;
  if (!since && !options.file) since = "1day";
  for (const auto& [text, moment] :
       {std::pair{&std::as_const(since), &filter.since_unix_s}, {&options.until, &filter.until_unix_s}}) {
    const auto parsed = parse_moment(text->value_or("0s"), now_s);
    if (!parsed) return parsed.error();
    if (*text) *moment = *parsed;
  }
  if (!options.since && !options.span && !options.file && filter.until_unix_s)
    filter.since_unix_s = *filter.until_unix_s - 86400;
  auto states = parse_states(options.states.value_or(""));
  if (!states) return states.error();
  filter.states = std::move(*states);
  filter.name_pattern = options.name.value_or("");
  if (options.file) filter.users = options.whose.users.value_or("");
  return filter;
}

std::string option_for_sacct(const Whose& whose) {
  return whose.everyone ? "--allusers" : "--user=" + whose.users.value_or(std::to_string(::getuid()));
}

Failure read_dump(const std::string& path, DumpReader reader) {
  const Descriptor file(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  LineReader lines(file.get());
  if (!file) return Error{"cannot read " + path, describe_errno(errno)};
  bool empty = true;
  const auto take_line = [&](std::string_view line) {
    empty = empty && trim(line).empty();
    reader.add_line(line);
  };
  while (lines.read_more(take_line)) {
  }
  if (lines.error() != 0) return Error{"cannot read " + path, describe_errno(lines.error())};
  if (empty)
    return Error{path + " is empty", "",
                 "sacct always prints a header, so the command that wrote this may have failed."};
  Failure failure = reader.finish();
  if (failure) failure->what = path + ": " + failure->what;
  return failure;
}

}  // namespace

int history_command(const HistoryOptions& options) {
  constexpr std::size_t chunk_bytes = 1 << 16;
  constexpr int most_warnings = 1000;
  Settings settings = load_settings_aloud();
  if (const Failure failure = apply(options.judging, settings.policy)) return fail(*failure, usage_status);
  const auto filter = make_filter(options);
  if (!filter) return fail(filter.error(), usage_status);

  // A saved dump may be from anywhere, so its ids say nothing about our recordings.
  const RecordedJobs recorded(options.file ? "" : settings.dir);
  HistoryView view(options.format, style_for(STDOUT_FILENO), settings.policy);
  const bool advises = !options.file && options.format != Format::text;
  Adviser adviser(settings.slurm_patience_us);
  std::string text;
  int status = 0;
  int warnings = 0;
  bool warned_of_column = false;
  const auto take_job = [&](const AccountedJob& job) {
    if (const auto column = filter->missing_column(job.job);
        !column.empty() && !std::exchange(warned_of_column, true)) {
      warn("job " + job.job.id + " has no " + std::string(column) + ", so the filter cannot tell.");
    }
    if (status != 0 || !filter->admits(job.job)) return;
    JobSummary summary = recorded.summarise(job);
    if (advises) adviser.add_partitions(summary, settings.policy.limits);
    view.add(text, job, summary);
    if (text.size() < chunk_bytes) return;
    status = print(text);
    text.clear();
  };
  const auto take_problem = [&](const Error& problem) {
    if (++warnings <= most_warnings) warn(options.file.value_or("sacct") + ": " + problem.message());
  };
  const Failure failure =
      options.file ? read_dump(*options.file, DumpReader(take_job, take_problem))
                   : ask_window(*filter->since_unix_s, filter->until_unix_s, option_for_sacct(options.whose),
                                settings.slurm_patience_us, take_job, take_problem);
  if (warnings > most_warnings)
    warn("and " + std::to_string(warnings - most_warnings) + " more lines like those.");
  if (failure) return fail(*failure);
  view.finish(text);
  return status != 0 ? status : print(text);
}

}  // namespace jobcard
