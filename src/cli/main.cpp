#include <CLI/CLI.hpp>
#include <clocale>
#include <span>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "model/scan.hpp"
#include "scheduler/columns.hpp"

namespace jobcard {
namespace {

using Words = std::span<char* const>;

CLI::Option* add_text(CLI::App* command, const char* flag, Text& text, const char* type, const char* help) {
  return command
      ->add_option_function<std::string>(
          flag, [&text](const std::string& given) { text = given; }, help)
      ->type_name(type)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void add_recording(CLI::App* command, RecordOptions& options) {
  add_text(command, "--output", options.output, "DIR", "Record here, not under JOBCARD_DIR");
  add_text(command, "--interval", options.interval, "SECONDS", "Time between samples (default 1)");
}

void add_format(CLI::App* command, Format& format) {
  const auto choose = [&format](const std::string& name) {
    format =
        std::map<std::string, Format>{{"text", Format::text}, {"json", Format::json}, {"csv", Format::csv}}
            .at(name);
  };
  command->add_option_function<std::string>("--format", choose, "text (default), json or csv")
      ->transform(CLI::IsMember({"text", "json", "csv"}, CLI::ignore_case).description(""))
      ->type_name("FORMAT");
}

void add_details(CLI::App* command, Details& details) {
  command->add_flag("--findings", details.findings, "Add the findings after the worst three");
  command->add_flag("--threads", details.threads, "Add processes, threads and hardware threads");
  command->add_flag("--gpus", details.gpus, "Add every figure of each GPU");
  command->add_flag("--mpi", details.mpi, "Add MPI's functions, ranks and traffic");
  command->add_flag("--regions", details.regions, "Add the program's annotated regions");
  command->add_flag("--nodes", details.nodes, "Add a row for each node");
}

void add_target(CLI::App* command, ReportOptions& options) {
  command->add_option("JOB", options.target, "JOB[.STEP], a run or a folder (default: latest)")
      ->type_name("");
  command->add_option("--mark", options.mark, "Only the phase of this name")->type_name("NAME");
  command->add_option("--attempt", options.attempt, "Of a requeued job, from 1 (default: the last)")
      ->type_name("N");
}

void add_judging(CLI::App* command, JudgingOptions& options) {
  add_text(command, "--judge-after", options.after_s, "SECONDS",
           "Judge the request of runs so long (default 60)");
  command->add_option("--silence", options.silence, "Leave these findings out, with commas")
      ->type_name("IDS")
      ->allow_extra_args(false);
}

void add_whose(CLI::App* command, Whose& whose) {
  add_text(command, "-u,--user", whose.users, "NAMES", "Their jobs, not yours");
  command->add_flag("-a,--all-users", whose.everyone, "Everyone's jobs");
}

class CommandLine {
 public:
  explicit CommandLine(Words words) : words_(words) {
    app_.set_version_flag("--version", "jobcard " JOBCARD_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Start with:  jobcard run -- COMMAND");
    add_run();
    if (words.size() > 1 && std::string_view(words[1]) == "run") return;  // It starts once per rank.
    add_job_commands();
    add_report();
    add_stacks();
    add_explain();
    add_compare();
    add_watch();
    add_plot();
    add_export();
    add_queue();
    add_history();
    add_acct();
    add_clean();
    add_serve();
    add_database();
    add("doctor", "List what can be measured here, or why not", "Example:\n  srun jobcard doctor",
        doctor_command);
    add_inner_commands();
  }

  int carry_out() {
    const std::string_view name = words_.size() > 1 ? words_[1] : "";
    const int mistake_status = name == "run" ? run_usage_status : usage_status;
    const std::size_t own_words = count_own_words(name);
    rest_ = words_.subspan(own_words);
    if (name != "submit" && !rest_.empty() && std::string_view(rest_.front()) == "--")
      rest_ = rest_.subspan(1);
    try {
      app_.parse(static_cast<int>(own_words), words_.data());
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      const std::string chosen =
          app_.get_subcommands().empty() ? "" : app_.get_subcommands().front()->get_name() + " ";
      return fail({error.what(), "", "See 'jobcard " + chosen + "--help'."}, mistake_status);
    }
    if (app_.get_subcommands().empty()) {
      std::cerr << app_.help();
      return usage_status;
    }
    if ((name == "run" || name == "batch") && rest_.empty())
      return fail({"there is no command to run", "", "Try 'jobcard run -- COMMAND'."}, mistake_status);
    return actions_.at(app_.get_subcommands().front())();
  }

 private:
  CLI::App* add(const std::string& name, const char* summary, const char* footer,
                std::function<int()> action) {
    CLI::App* const command = app_.add_subcommand(name, summary)->footer(footer);
    actions_[command] = std::move(action);
    return command;
  }

  /// The option parser never sees another program's words, since it would give them meaning: `[a,b]`
  /// would become two.
  [[nodiscard]] std::size_t count_own_words(std::string_view name) const {
    if (name == "submit") return words_.size() == 3 && list_contains("-h,--help", words_[2]) ? 3 : 2;
    if (name != "run" && name != "batch") return words_.size();
    const CLI::App* const command = app_.get_subcommand(std::string(name));
    std::size_t at = 2;
    while (at < words_.size() && words_[at][0] == '-' && std::string_view(words_[at]) != "--") {
      const CLI::Option* const option = command->get_option_no_throw(words_[at++]);
      if (option != nullptr && option->get_items_expected_min() > 0) ++at;
    }
    return std::min(at, words_.size());
  }

  void add_run() {
    CLI::App* const run =
        add("run", "Record a command and print its card",
            "The command follows the options, best after '--'. The card goes to stderr, and\n"
            "the exit status is the command's. --cpus, --mem and --time enforce nothing.\n\n"
            "Examples:\n"
            "  jobcard run -- ./app input.dat\n"
            "  jobcard run --cpus 8 --mem 16G -- mpirun -n 8 ./app\n"
            "  srun jobcard run ./app",
            [this] {
              run_.command = rest_.data();
              return run_command(run_);
            });
    add_recording(run, run_.record);
    add_text(run, "--cpus", run_.cpus, "N", "Judge against this many CPUs");
    add_text(run, "--mem", run_.memory, "SIZE", "Judge against this much memory: 500M, 16G");
    add_text(run, "--time", run_.time, "TIME", "Judge against this time: 45, 2:00:00, 1-12");
    add_text(run, "--on-hang", run_.on_hang, "COMMAND", "Run this once if the job seems to hang");
    add_text(run, "--kill-on-hang", run_.kill_on_hang, "DURATION",
             "End it after so long without progress: 10min");
    run->add_flag("--quiet", run_.quiet, "Print no card");
    run->add_flag("--no-probe", run_.no_probe, "Load nothing into the command's processes");
    add_details(run, run_.details);
  }

  void add_job_commands() {
    constexpr const char* example =
        "Example, in a job script:\n  jobcard start\n  jobcard mark solve\n  srun ./app\n  jobcard report\n  "
        "jobcard stop";
    CLI::App* const start = add("start", "Record all nodes of this Slurm job", example,
                                [this] { return start_job_command(start_); });
    add_recording(start, start_.record);
    start->add_option("--launcher", start_.launcher, "srun (default) or pdsh")
        ->check(CLI::IsMember({"srun", "pdsh"}).description(""))
        ->type_name("NAME");
    add_text(start, "--hosts", start_.hosts, "LIST", "For pdsh (default: the job's nodes)");
    add("stop", "End what 'start' began", example, [this] {
      return stop_command(leave_comment_);
    })->add_flag("--comment", leave_comment_, "Add a summary to the job's comment in Slurm");
    add("env", "Print the variables that add the probe",
        "With the probe, the card has MPI time and thread roles.\n\nExample:\n  jobcard start\n  eval "
        "\"$(jobcard env)\"\n  srun ./app",
        env_command);
    CLI::App* const mark = add("mark", "Name the phase that begins now", example,
                               [this] { return mark_command(mark_, end_mark_); });
    mark->add_option("NAME", mark_, "The phase lasts until the next mark")->type_name("");
    mark->add_flag("--end", end_mark_, "End the phase, and begin none");
    add("submit", "sbatch, with the card at the end of the output",
        "It takes sbatch's options, the script and its arguments.\n\nExample:\n  jobcard submit --time=30 "
        "job.sh input.dat",
        [this] { return submit_command({rest_.begin(), rest_.end()}); });
  }

  void add_report() {
    CLI::App* const report =
        add("report", "Show a job's card, during or after it",
            "Examples:\n  jobcard report 461334\n  jobcard report 461334.2 --threads\n  jobcard report "
            "461334 -o card.html\n  "
            "jobcard report results/ --format json",
            [this] {
              return output_ ? draw_command({report_, *output_}, words_.data()) : report_command(report_);
            });
    add_target(report, report_);
    add_format(report, report_.format);
    add_text(report, "-o,--output", output_, "FILE", "Write it with charts, as .html or .pdf")
        ->excludes("--format");
    add_details(report, report_.details);
    add_judging(report, report_.judging);
  }

  void add_watch() {
    CLI::App* const watch =
        add("watch", "Follow a running job in the terminal", "Example:\n  jobcard watch 461334",
            [this] { return watch_command(report_); });
    watch->add_option("JOB", report_.target, "JOB[.STEP], a run or a folder (default: latest)")
        ->type_name("");
    add_judging(watch, report_.judging);
  }

  void add_plot() {
    CLI::App* const plot = add(
        "plot", "Draw metrics by node and time, as PNG or SVG",
        "Examples:\n  jobcard plot 461334 -m cpu power -o run.png\n  jobcard plot 461334.2 -m gpu >gpu.svg",
        [this] {
          return draw_command({report_, output_.value_or("-"), true, metrics_, picture_format_},
                              words_.data());
        });
    add_target(plot, report_);
    plot->add_option("-m,--metrics", metrics_, "cpu, memory, gpu, power... (default: the main ones)")
        ->delimiter(',')
        ->type_name("METRIC");
    add_text(plot, "-o,--output", output_, "FILE", "A .png or .svg (default: stdout)");
    add_text(plot, "--format", picture_format_, "FORMAT", "For stdout: svg (default) or png");
  }

  void add_stacks() {
    CLI::App* const stacks = add("stacks", "Show where every rank is right now",
                                 "The job goes on. Of one that has ended, it shows what --kill-on-hang "
                                 "stored.\n\nExample:\n  jobcard stacks 461334",
                                 [this] { return stacks_command(stacks_); });
    stacks->add_option("JOB", stacks_.target, "JOB[.STEP], a run or a folder (default: latest)")
        ->type_name("");
    stacks->add_flag("--full", stacks_.full, "Add the frames inside MPI");
    stacks->add_flag("--stored", stacks_.stored, "Show the stored stacks, even if the job still runs");
  }

  void add_export() {
    CLI::App* const command = add(
        "export", "Write the series as CSV, Paraver or OpenMetrics",
        "Examples:\n  jobcard export 461334 >run.csv\n  jobcard export 461334.2 --format paraver -o run\n  "
        "jobcard export 461334 --format openmetrics >run.om",
        [this] { return export_command({report_, output_.value_or("-"), export_format_}); });
    add_target(command, report_);
    add_text(command, "--format", export_format_, "FORMAT", "csv (default), paraver or openmetrics")
        ->transform(CLI::IsMember({"csv", "paraver", "openmetrics"}, CLI::ignore_case).description(""));
    add_text(command, "-o,--output", output_, "FILE", "A .csv, .prv or .om (default: stdout)");
  }

  void add_explain() {
    CLI::App* const explain = add("explain", "Say what a finding means, or list them all",
                                  "Example:\n  jobcard explain mpi-imbalance",
                                  [this] { return explain_command(finding_, markdown_); });
    CLI::Option* const id = explain->add_option("FINDING", finding_, "As the card names it")->type_name("");
    explain->add_flag("--markdown", markdown_, "Print all, as the manual has them")->excludes(id);
  }

  void add_compare() {
    CLI::App* const compare = add(
        "compare", "Tell whether more resources paid off",
        "The jobs should have done the same work. Speed-up is against the first.\n\n"
        "Examples:\n  jobcard compare 461334 461335 461336\n  jobcard compare before/ after/ --format json",
        [this] { return compare_command(compare_); });
    compare->add_option("JOB", compare_.targets, "Two or more of JOB[.STEP], a run or a folder")
        ->type_name("");
    add_format(compare, compare_.format);
  }

  void add_queue() {
    CLI::App* const queue =
        add("queue", "List waiting and running jobs", "Examples:\n  jobcard queue\n  jobcard queue --watch",
            [this] { return queue_command(queue_); });
    add_whose(queue, queue_.whose);
    add_text(queue, "-p,--partition", queue_.partition, "NAMES", "Only in these");
    queue->add_flag("--no-fold", queue_.unfolded, "A row for every job, also for alike ones");
    queue->add_flag("-w,--watch", queue_.watch, "Show it again every 15 s");
    add_text(queue, "--interval", queue_.interval, "SECONDS", "Watch this often; at least 10");
  }

  void add_history() {
    CLI::App* const history = add("history", "List past jobs with their efficiency",
                                  "Examples:\n  jobcard history 30days --state failed,oom\n  jobcard history "
                                  "--from dump.txt --format csv",
                                  [this] { return history_command(history_); });
    add_text(history, "SPAN", history_.span, "", "How far back: 3hours, 30days (default 1day)");
    add_text(history, "--since", history_.since, "WHEN", "A date such as 2024-04-05, or a span");
    add_text(history, "--until", history_.until, "WHEN", "The same, for the end");
    add_whose(history, history_.whose);
    add_text(history, "-s,--state", history_.states, "STATES", "Only these: completed,failed,timeout,oom...");
    add_text(history, "--name", history_.name, "PATTERN", "Only jobs of this name; * matches anything");
    add_text(history, "--from", history_.file, "FILE", "Read a saved 'sacct -P' dump (-: stdin)");
    add_format(history, history_.format);
    add_judging(history, history_.judging);
  }

  void add_acct() {
    CLI::App* const acct = add("acct", "List recorded jobs with their power and energy",
                               "Examples:\n  jobcard acct\n  jobcard acct -j 461334.0 -r\n  jobcard acct -s "
                               "2024-04-01 -n all -c april.csv\n  jobcard acct --by user --sort gpus",
                               [this] { return acct_command(acct_, words_.data()); });
    add_text(acct, "-j,--jobs", acct_.jobs, "JOBS", "Only these: JOB[.STEP] or runs, with commas");
    add_text(acct, "-a,--name", acct_.name, "PATTERN", "Only of this name; * matches anything");
    add_text(acct, "-s,--since", acct_.since, "WHEN", "Begun since a date (2024-04-05) or span (3days)");
    add_text(acct, "-e,--until", acct_.until, "WHEN", "Ended by then; a date includes its day");
    add_text(acct, "-n,--count", acct_.count, "N", "The last N jobs, or all (default 20)");
    acct->add_flag("-l,--nodes", acct_.by_node, "A row for each node");
    acct->add_flag("-r,--loops", acct_.loops, "A row for each node and ten seconds");
    add_text(acct, "-c,--csv", acct_.csv_file, "FILE", "Write CSV there instead (-: stdout)");
    add_text(acct, "-u,--user", acct_.users, "NAMES", "Only their jobs, with commas");
    constexpr const char* of_site = "With the site's database";
    add_text(acct, "-A,--account", acct_.accounts, "NAMES", "Only of these accounts")
        ->group(of_site)
        ->excludes("-l", "-r");
    add_text(acct, "-M,--cluster", acct_.clusters, "NAMES", "Only on these clusters")
        ->group(of_site)
        ->excludes("-l", "-r");
    add_text(acct, "--by", acct_.by, "WHOM", "Rank each user or account (default: last 30 days)")
        ->check(CLI::IsMember({"user", "account"}).description(""))
        ->group(of_site)
        ->excludes("-j", "-a", "-l", "-r");
    add_text(acct, "--sort", acct_.sort, "WHAT", "By unused cores (default) or gpus, or by energy")
        ->check(CLI::IsMember({"cores", "gpus", "energy"}).description(""))
        ->group(of_site)
        ->needs("--by");
  }

  void add_database() {
    CLI::App* const database = add("database", "Keep the site's jobs in PostgreSQL",
                                   "The setting 'database' says where.\n\nExamples:\n  jobcard database init "
                                   "--support-role support\n  "
                                   "jobcard database load --since 90days",
                                   [this] { return database_command(database_, words_.data()); })
                                   ->require_subcommand(1);
    const auto add_action = [&](const char* name, const char* summary) {
      return database->add_subcommand(name, summary)->callback([this, name] { database_.action = name; });
    };
    add_text(add_action("init", "Create the tables, or bring them up to date"), "--support-role",
             database_.support_role, "ROLE", "Its members see all jobs");
    CLI::App* const load = add_action("load", "Add the jobs that have ended; run it as root");
    load->add_option("JOB", database_.jobs, "Also wait for these, and read them anew")->type_name("");
    add_text(load, "--since", database_.since, "WHEN", "Go back to a date (2024-04-05) or span (90days)");
    CLI::App* const survey = add_action("survey", "")->group("");
    survey->add_option("ATTEMPT", database_.jobs);
    survey->add_option("--cluster", database_.cluster);
    survey->add_option("--slurm-patience", database_.slurm_patience_s);
    for (CLI::App* const action : {load, survey}) {
      action->add_option("--patience", database_.patience_s, "Time for one job's recording (default 60)")
          ->check(CLI::Range(1, 3600).description(""))
          ->type_name("SECONDS");
    }
  }

  void add_clean() {
    CLI::App* const clean = add("clean", "Remove old recordings from JOBCARD_DIR",
                                "Example:\n  jobcard clean --older-than 90days --dry-run",
                                [this] { return clean_command(clean_); });
    add_text(clean, "--older-than", clean_.age, "AGE", "Last written so long ago: 12hours, 90days")
        ->required();
    clean->add_flag("--dry-run", clean_.dry_run, "Only list what would be removed");
  }

  void add_serve() {
    CLI::App* const serve = add("serve", "Offer the use of this node's jobs to Prometheus",
                                "Examples:\n  jobcard serve\n  jobcard serve --listen 0.0.0.0:9307",
                                [this] { return serve_command(serve_, words_.data()); });
    add_text(serve, "--listen", serve_.listen, "ADDRESS:PORT", "Where (default 127.0.0.1:9307)");
  }

  /// Those that only jobcard itself runs.
  void add_inner_commands() {
    CLI::App* const collect = add(std::string(collect_command), "", "", [this] {
                                return collect_command_on_node(collect_);
                              })->group("");
    collect->add_option("--plan", collect_.plan);
    add_text(collect, "--order", collect_.order, "", "");
    collect->add_flag("--orders-on-stdin", collect_.orders_on_stdin);
    CLI::App* const batch =
        add("batch", "", "", [this] { return batch_command(run_.record, rest_.data()); })->group("");
    add_recording(batch, run_.record);
    add_text(batch, "--store", run_.record.store, "", "");
  }

  Words words_;
  Words rest_;
  CLI::App app_{"Tells whether a job used what it asked for.", "jobcard"};
  std::map<const CLI::App*, std::function<int()>> actions_;
  RunOptions run_;
  StartCommandOptions start_;
  ReportOptions report_;
  StacksOptions stacks_;
  CompareOptions compare_;
  QueueOptions queue_;
  HistoryOptions history_;
  AcctOptions acct_;
  DatabaseOptions database_;
  CleanOptions clean_;
  ServeOptions serve_;
  CollectOptions collect_;
  std::string finding_;
  bool markdown_ = false;
  Text output_;
  Text picture_format_;
  Text export_format_;
  std::vector<std::string> metrics_;
  std::string mark_;
  bool end_mark_ = false;
  bool leave_comment_ = false;
};

}  // namespace
}  // namespace jobcard

int main(int count, char** words) {
  static_cast<void>(std::setlocale(LC_CTYPE, ""));
  try {
    return jobcard::CommandLine({words, static_cast<std::size_t>(count)}).carry_out();
  } catch (const std::exception& error) {
    return jobcard::fail({"stopped by an internal error", error.what()});
  }
}
