#include <CLI/CLI.hpp>
#include <clocale>
#include <span>

#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace jobcard {
namespace {

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App* const run = app.add_subcommand("run", "Record a command and print its card");
  const auto add = [&](const char* flag, std::optional<std::string>& text, const char* type,
                       const char* help) {
    run->add_option_function<std::string>(
           flag, [&text](const std::string& given) { text = given; }, help)
        ->type_name(type)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  };
  add("--output", options.output, "DIR", "Record here, not under JOBCARD_DIR");
  add("--interval", options.interval, "SECONDS", "Time between samples (default 1)");
  add("--cpus", options.cpus, "N", "Judge against this many CPUs");
  add("--mem", options.memory, "SIZE", "Judge against this much memory: 500M, 16G");
  add("--time", options.time, "TIME", "Judge against this time: 45, 2:00:00, 1-12");
  run->add_flag("--quiet", options.quiet, "Print no card");
  run->add_flag("--no-probe")->description("Load nothing into the command's processes");
  run->footer(
      "The command follows the options, best after '--'. The card goes to stderr, and\n"
      "the exit status is the command's. --cpus, --mem and --time enforce nothing.\n\n"
      "Examples:\n"
      "  jobcard run -- ./app input.dat\n"
      "  jobcard run --cpus 8 --mem 16G -- mpirun -n 8 ./app\n"
      "  mpirun -n 8 jobcard run ./app");
  return run;
}

CLI::App* add_report(CLI::App& app, ReportOptions& options) {
  CLI::App* const report = app.add_subcommand("report", "Show a run's card, during or after the run");
  report->add_option("RUN", options.recording, "An id, folder or file (default: the latest run)")
      ->type_name("");
  report->add_option("--format", options.format, "text (default), json or csv")
      ->transform(CLI::IsMember({"text", "json", "csv"}, CLI::ignore_case).description(""))
      ->type_name("FORMAT");
  report->add_flag("--threads", options.threads, "Add processes, threads and hardware threads");
  report->footer("Examples:\n  jobcard report --threads\n  jobcard report results/ --format json");
  return report;
}

/// Where the user's command starts in `jobcard run ...`. The option parser never sees it, since it
/// would give meaning to its words: `[a,b]` would become two.
std::size_t start_of_command(const CLI::App& run, std::span<char* const> words) {
  std::size_t at = 2;
  while (at < words.size() && words[at][0] == '-') {
    const std::string word = words[at++];
    if (word == "--") break;
    const CLI::Option* const option = run.get_option_no_throw(word);
    if (option != nullptr && option->get_items_expected_min() > 0) ++at;
  }
  return std::min(at, words.size());
}

int dispatch(std::span<char* const> words) {
  CLI::App app("Tells whether a job used what it asked for.", "jobcard");
  app.set_version_flag("--version", "jobcard " JOBCARD_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Start with:  jobcard run -- COMMAND");
  RunOptions run_options;
  ReportOptions report_options;
  const CLI::App* const run = add_run(app, run_options);
  const CLI::App* const report = add_report(app, report_options);
  const CLI::App* const doctor = app.add_subcommand("doctor", "List what can be measured here, or why not")
                                     ->footer("Example:\n  srun jobcard doctor");

  const bool is_run = words.size() > 1 && std::string_view(words[1]) == "run";
  const std::size_t command_at = is_run ? start_of_command(*run, words) : words.size();
  const std::size_t own_words =
      command_at - (is_run && std::string_view(words[command_at - 1]) == "--" ? 1 : 0);
  try {
    app.parse(static_cast<int>(own_words), words.data());
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    const std::string chosen =
        app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    return fail({error.what(), "", "See 'jobcard " + chosen + "--help'."}, is_run ? run_usage_status : 2);
  }
  if (*report) return report_command(report_options);
  if (*doctor) return doctor_command();
  if (!*run) {
    std::cerr << app.help();
    return 2;
  }
  if (command_at == words.size())
    return fail({"there is no command to run", "", "Try 'jobcard run -- COMMAND'."}, run_usage_status);
  run_options.command = &words[command_at];
  return run_command(run_options);
}

}  // namespace
}  // namespace jobcard

int main(int count, char** words) {
  static_cast<void>(std::setlocale(LC_CTYPE, ""));
  try {
    return jobcard::dispatch({words, static_cast<std::size_t>(count)});
  } catch (const std::exception& error) {
    return jobcard::fail({"stopped by an internal error", error.what()});
  }
}
