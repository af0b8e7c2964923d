#include <unistd.h>

#include <clocale>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "exports/formats.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

std::string format_of(const ExportOptions& options) {
  const std::string ending = std::filesystem::path(options.output).extension();
  if (ending == ".prv") return options.format.value_or("paraver");
  return options.format.value_or(ending == ".om" ? "openmetrics" : "csv");
}

Failure check_trace_name(const std::string& path) {
  std::error_code ignored;
  if (path != "-" && !path.empty() && !path.ends_with('/') && !path.starts_with("/dev/std") &&
      !std::filesystem::is_directory(path, ignored))
    return std::nullopt;
  return Error{"a Paraver trace is several files, which need a name", "",
               "Give one with -o, such as run.prv."};
}

Failure check_recorded(const JobSummary& summary) {
  const std::string what = "job " + summary.job.id + " has no series to export";
  if (summary.family) return Error{what, "it is an array or a heterogeneous job", "Name one of its jobs."};
  if (!summary.files.empty()) return std::nullopt;
  return Error{
      what, "it was not recorded, and Slurm's accounting has only totals",
      "'jobcard report --format csv' gives those. For series, submit the job with 'jobcard submit'."};
}

int export_trace(const JobSummary& summary, const std::string& path) {
  const auto note = write_paraver(summary, path.ends_with(".prv") ? path.substr(0, path.rfind('.')) : path);
  if (!note) return fail(note.error());
  if (!note->empty()) warn(*note);
  return 0;
}

}  // namespace

int export_command(const ExportOptions& options) {
  // Exports are UTF-8, whatever the terminal is.
  static_cast<void>(std::setlocale(LC_CTYPE, "C.UTF-8"));
  const std::string format = format_of(options);
  if (const Failure failure = format == "paraver" ? check_trace_name(options.output) : std::nullopt)
    return fail(*failure, usage_status);
  const auto report = make_report(options.report, load_settings_aloud());
  if (!report) return fail(report.error());
  const JobSummary& summary = report->summary;
  if (const Failure failure = check_recorded(summary)) return fail(*failure);
  for (const std::string& reason : summary.job.partial_because)
    warn("the job's figures are partial: " + reason + ".");
  if (format == "paraver") return export_trace(summary, options.output);
  WholeFile file(options.output);  // NOLINT(misc-const-correctness): either writer changes it.
  if (file.failure()) return fail(*file.failure());
  const bool shows_progress = options.output != "-" || ::isatty(STDOUT_FILENO) == 0;
  const Failure failure = (format == "csv" ? write_csv : write_openmetrics)(summary, file, shows_progress);
  return failure ? fail(*failure) : 0;
}

}  // namespace jobcard
