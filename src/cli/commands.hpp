#pragma once
// The commands, each with the options that main.cpp reads for it. They return the exit status.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/settings.hpp"
#include "views/card.hpp"
#include "views/history.hpp"

namespace jobcard {

using Text = std::optional<std::string>;

/// As env, timeout and nice do, `run` keeps its own mistakes apart from the command's statuses.
inline constexpr int run_usage_status = 125;
inline constexpr int usage_status = 2;

struct RecordOptions {
  Text output;
  Text interval;
  Text store;  ///< Only `submit` passes this on.
};

struct RunOptions {
  char* const* command = nullptr;
  RecordOptions record;
  Text cpus;
  Text memory;
  Text time;
  Text on_hang;
  Text kill_on_hang;
  bool quiet = false;
  bool no_probe = false;
  Details details;
  /// Gets what the card is made of, even if that is not printed: once for a launch, in a child with a
  /// deadline. The selection is that of the command, if it was part of a whole job's recording.
  std::function<void(const JobSummary&, const std::optional<Selection>&)> take_summary;
};
int run_command(const RunOptions& options);

struct StartCommandOptions {
  RecordOptions record;
  std::string launcher = "srun";
  Text hosts;
};
int start_job_command(const StartCommandOptions& options);
int stop_command(bool leave_comment);
int env_command();
int mark_command(const std::string& name, bool end);

/// `words` are sbatch's.
int submit_command(const std::vector<std::string>& words);
/// What a submitted script runs. `script` is that script's path and arguments.
int batch_command(const RecordOptions& options, char* const* script);

struct CollectOptions {
  std::string plan;
  Text order;
  bool orders_on_stdin = false;
};
int collect_command_on_node(const CollectOptions& options);

struct ReportOptions {
  std::string target;
  Format format = Format::text;
  std::string mark;
  int attempt = 0;
  JudgingOptions judging;
  Details details;
};
int report_command(const ReportOptions& options);

struct Report {
  JobSummary summary;
  Diagnosis diagnosis;
};
/// What `report` shows of the options' target, mark and attempt.
Result<Report> make_report(const ReportOptions& options, const Settings& settings);

int watch_command(const ReportOptions& options);

/// `report -o`, and `plot` if there are metrics.
struct DrawOptions {
  ReportOptions report;
  std::string output;
  bool is_plot = false;
  std::vector<std::string> metrics{};
  Text picture_format{};
};
/// `words` are the whole command line.
int draw_command(const DrawOptions& options, char* const* words);

struct StacksOptions {
  std::string target;
  bool full = false;
  bool stored = false;
};
int stacks_command(const StacksOptions& options);

struct ExportOptions {
  ReportOptions report;
  std::string output;
  Text format;  ///< csv, paraver or openmetrics.
};
int export_command(const ExportOptions& options);

struct CompareOptions {
  std::vector<std::string> targets;
  Format format = Format::text;
};
int compare_command(const CompareOptions& options);

struct Whose {
  Text users;
  bool everyone = false;
};

struct HistoryOptions {
  Text span;
  Text since;
  Text until;
  Text states;
  Text name;
  Text file;
  Whose whose;
  JudgingOptions judging;
  Format format = Format::text;
};
int history_command(const HistoryOptions& options);

struct AcctOptions {
  Text jobs;
  Text name;
  Text since;
  Text until;
  Text count;
  Text csv_file;
  bool by_node = false;
  bool loops = false;
};
int acct_command(const AcctOptions& options);

struct CleanOptions {
  Text age;
  bool dry_run = false;
};
int clean_command(const CleanOptions& options);

struct QueueOptions {
  Whose whose;
  Text partition;
  bool unfolded = false;
  bool watch = false;
  Text interval;
};
int queue_command(const QueueOptions& options);

int explain_command(const std::string& id, bool markdown);

int doctor_command();

struct ServeOptions {
  Text listen;
};
int serve_command(const ServeOptions& options, char* const* words);

}  // namespace jobcard
