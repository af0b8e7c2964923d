#include "analysis/amounts.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "collector/orders.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "model/time_text.hpp"
#include "os/clock.hpp"
#include "recording/job_folder.hpp"
#include "recording/store.hpp"
#include "scheduler/job_filter.hpp"

namespace jobcard {
namespace {

Result<std::int64_t> parse_age(const std::string& text, std::int64_t now_us) {
  const auto refuse = [&](const char* cause) {
    return Error{"--older-than", "'" + printable(text) + "' " + cause,
                 "Write 12hours, 90days or 2024-04-05."};
  };
  if (parse_integer(trim(text))) return refuse("has no unit");
  const auto moment_s = parse_moment(text, now_us / second_us);
  if (!moment_s) return refuse("is neither a span nor a date");
  if (*moment_s > now_us / second_us) return refuse("is in the future");
  return *moment_s * second_us + now_us % second_us;
}

Result<bool> is_being_written(const JobFolder& job, std::int64_t now_us) {
  // A collector writes on after the SIGTERM that ends its job, and may not have said yet who it is.
  constexpr std::int64_t longest_silence_us = 120 * second_us;
  for (const JobFolder::File& file : job.recordings()) {
    const auto recording = read_recording(job.path() + "/" + file.name, Depth::card);
    if (!recording) return recording.error();
    if (!recording->snapshot.run.end_us &&
        (now_us - file.modified_unix_us < longest_silence_us || refresh_if_running(*recording)))
      return true;
  }
  return false;
}

class Cleaner {
 public:
  Cleaner(std::int64_t now_us, std::int64_t before_us, bool dry_run)
      : now_us_(now_us), before_us_(before_us), dry_run_(dry_run) {}

  Failure clean(const std::string& store, const std::string& name) {
    const auto job = JobFolder::open(store, name);
    if (!job) return job.error();
    double bytes = 0;
    for (const JobFolder::File& file : job->recordings()) {
      if (file.modified_unix_us >= before_us_) return std::nullopt;
      bytes += static_cast<double>(file.bytes);
    }
    if (job->recordings().empty()) return std::nullopt;
    const auto is_live = is_being_written(*job, now_us_);
    if (!is_live) return is_live.error();
    if (*is_live) {
      say("Kept " + name + ", which may still be recording.");
      return std::nullopt;
    }
    if (Failure failure = dry_run_ ? std::nullopt : job->remove()) return failure;
    ++jobs_;
    bytes_ += bytes;
    say(verb() + name + ": " +
        format_quantity(static_cast<double>(job->recordings().size()), "file", "files") + ", " +
        format_bytes(bytes));
    return std::nullopt;
  }

  /// Returns the exit status.
  int finish(const std::string& store) {
    say(verb() + format_quantity(static_cast<double>(jobs_), "job", "jobs") + " (" + format_bytes(bytes_) +
        ") last written before " + format_time(before_us_, "%Y-%m-%d %H:%M:%S") + " from " +
        printable(store) + ".");
    return status_;
  }

 private:
  [[nodiscard]] std::string verb() const { return dry_run_ ? "Would remove " : "Removed "; }
  void say(const std::string& line) { status_ = status_ != 0 ? status_ : print(line + "\n"); }

  std::int64_t now_us_;
  std::int64_t before_us_;
  bool dry_run_;
  std::int64_t jobs_ = 0;
  double bytes_ = 0;
  int status_ = 0;
};

}  // namespace

int clean_command(const CleanOptions& options) {
  const Settings settings = load_settings_aloud();
  const std::int64_t now_us = unix_time_us();
  const auto before_us = parse_age(options.age.value_or(""), now_us);
  if (!before_us) return fail(before_us.error(), usage_status);
  const auto names = list_store(settings.dir);
  if (!names) return fail(names.error());
  Cleaner cleaner(now_us, *before_us, options.dry_run);
  int status = 0;
  for (const std::string& name : *names) {
    if (const Failure failure = cleaner.clean(settings.dir, name)) status = fail(*failure);
  }
  return std::max(status, cleaner.finish(settings.dir));
}

}  // namespace jobcard
