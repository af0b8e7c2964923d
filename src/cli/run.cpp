#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "os/child.hpp"
#include "os/descriptor.hpp"
#include "views/card.hpp"
#include "wrapper/command.hpp"
#include "wrapper/wrapper.hpp"

namespace jobcard {
namespace {

Result<std::int64_t> parse_cpus(std::string_view text) {
  const auto cpus = parse_number<int>(trim(text));
  if (cpus.value_or(0) < 1)
    return Error{"'" + std::string(text) + "' is not a number of CPUs", "", "Give a whole number from 1 up."};
  return std::int64_t{*cpus};
}

/// Zero is Slurm's way of naming no amount, and leaves the request unknown.
Failure read_option(Reading& amount, std::string_view flag, const std::optional<std::string>& text,
                    Result<std::int64_t> (*parse)(std::string_view)) {
  if (!text) return std::nullopt;
  const auto value = parse(*text);
  if (!value) return Error{std::string(flag), value.error().what, value.error().remedy};
  if (*value > 0) amount = *value;
  return std::nullopt;
}

std::string shell_quoted(const std::string& text) {
  constexpr std::string_view harmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-+@:,";
  if (text.find_first_not_of(harmless) == std::string::npos) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

void print_card(const WrapperPlan& plan, const WrapperOutcome& outcome) {
  auto recording = outcome.card.empty() ? read_recording(outcome.remains.value_or(""), Depth::card)
                                        : parse_recording(outcome.card, "the recording");
  if (!recording) return;  // The warning has been given.
  const JobSummary summary = summarise(std::move(*recording), false);
  std::string text = "\n" + card_text(summary, style_for(STDERR_FILENO));
  if (outcome.saved) {
    const std::string hint =
        "Details: jobcard report " +
        printable(shell_quoted(plan.output.empty() ? summary.measured.run.id : plan.output)) + " --threads";
    text += columns_of(hint) <= page_columns
                ? hint + "\n"
                : "Details: jobcard report FOLDER --threads, with the folder of --output\n";
  }
  write_all(STDERR_FILENO, text);
}

}  // namespace

int run_command(const RunOptions& options) {
  const Settings settings = load_settings_aloud();
  WrapperPlan plan{options.command, {}, settings.dir, options.output.value_or(""), settings.hardware_root};
  plan.run.interval_us = settings.interval_us;
  for (const Failure& failure :
       {read_option(plan.run.interval_us, "--interval", options.interval, parse_interval),
        read_option(plan.run.requested_cpus, "--cpus", options.cpus, parse_cpus),
        read_option(plan.run.requested_memory_bytes, "--mem", options.memory, parse_memory_request),
        read_option(plan.run.requested_time_us, "--time", options.time, parse_time_request)}) {
    if (failure) return fail(*failure, run_usage_status);
  }
  const WrapperOutcome outcome = wrap(plan);
  if (!options.quiet && !settings.quiet && (!outcome.card.empty() || outcome.remains)) {
    run_apart([&] { print_card(plan, outcome); }, 5 * second_us);
  }
  end_like(outcome.wait_status);
}

}  // namespace jobcard
