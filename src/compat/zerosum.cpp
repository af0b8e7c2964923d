// ZeroSum's wrapper.

#include <fcntl.h>

#include <cmath>

#include "cli/recording.hpp"
#include "compat/stand_in.hpp"
#include "compat/zerosum_summary.hpp"
#include "model/formatted.hpp"
#include "model/scan.hpp"
#include "os/environment.hpp"
#include "os/subprocess.hpp"
#include "os/whole_file.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

void write_summaries(const JobSummary& summary, const Descriptor& output) {
  const auto texts = zerosum_summaries(summary);
  if (!texts.contains(0)) warn("no summary: the command ended before a sample had seen it.");
  if (texts.empty()) return;
  if (texts.contains(0)) write_all(output.get(), texts.at(0));
  const std::size_t digits =
      std::to_string(std::max(summary.job.ranks.value_or(1) - 1, texts.rbegin()->first)).size();
  for (const auto& [rank, text] : texts) {
    WholeFile log(formatted("zs.{:0{}}.log", rank, digits));
    log.write(text);
    if (const Failure failure = log.finish()) return warn(failure->message());
  }
}

Text preset(const char* name) { return variable(name).empty() ? Text() : variable(name); }

int run(const Call& call) {
  std::map<std::string, Text> values{{"--zs:period", preset("ZS_PERIOD")},
                                     {"--zs:lock-duration", preset("ZS_DEADLOCK_DURATION")}};
  bool ends_deadlock = list_contains("1,ON,TRUE,YES", upper_case(variable("ZS_DETECT_DEADLOCK")));
  std::vector<std::string> command;
  // ZeroSum takes its options from anywhere on the line.
  for (auto word = call.words.begin(); word != call.words.end(); ++word) {
    if (const auto value = values.find(*word); value != values.end()) {
      if (++word == call.words.end()) return call.mistake(value->first + " needs a value", run_usage_status);
      value->second = *word;
    } else if (*word == "--zs:deadlock") {
      ends_deadlock = true;
    } else if (!word->starts_with("--zs:")) {
      command.push_back(*word);
    } else if (*word != "--zs:openmp") {
      return call.refuse(*word, run_usage_status);
    }
  }
  if (command.empty()) return call.mistake("there is no command to run", run_usage_status);
  const Text& period = values["--zs:period"];
  const auto period_us = parse_interval(period.value_or("1"));
  if (!period_us)
    return fail({"--zs:period", period_us.error().what, period_us.error().remedy}, run_usage_status);
  const int samples = parse_number<int>(values["--zs:lock-duration"].value_or("5")).value_or(0);
  if (samples < 1)
    return call.mistake("--zs:lock-duration is a number of samples, from 1 up", run_usage_status);

  const std::vector<char*> pointers = to_pointers(command);
  RunOptions options;
  options.command = pointers.data();
  options.record.interval = period;
  options.quiet = true;
  // The wrapper lets go of a pipe on stdout, but not of this copy.
  const Descriptor output(speaks_for_its_launch() ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                                  : -1);
  options.take_summary = [&](const JobSummary& summary, const auto& /*part*/) {
    write_summaries(summary, output);
  };
  if (ends_deadlock)
    options.kill_on_hang =
        formatted("{:.0f}s", std::clamp(std::ceil(samples * to_seconds(*period_us)), 2.0, 1e9));
  return run_command(options);
}

}  // namespace

const StandIn zerosum{"zerosum,zerosum-mpi", "", true,
                      "[--zs:period SECONDS] [--zs:deadlock [--zs:lock-duration SAMPLES]]\n"
                      "       [--zs:openmp] COMMAND [ARGUMENT...]\n\n"
                      "As 'jobcard run'. It prints rank 0's summary, and writes each rank's to zs.RANK.log.\n"
                      "--zs:deadlock is --kill-on-hang after 5 samples without progress, and at least 2 s.\n"
                      "OpenMP's threads are always told apart.",
                      run};

}  // namespace jobcard
