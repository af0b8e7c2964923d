#include "cli/recording.hpp"

#include <filesystem>

#include "cli/adviser.hpp"
#include "inquiry/own_job.hpp"
#include "model/printable.hpp"
#include "os/environment.hpp"
#include "sources/launch.hpp"
#include "views/card.hpp"
#include "wrapper/probe_variables.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {

Result<StartOptions> resolve(const RecordOptions& options, const Settings& settings) {
  const auto interval_us = options.interval ? parse_interval(*options.interval) : settings.interval_us;
  if (!interval_us) return Error{"--interval", interval_us.error().what, interval_us.error().remedy};
  return StartOptions{options.store.value_or(settings.dir),
                      options.output.value_or(""),
                      settings.hardware_root,
                      *interval_us,
                      settings.slurm_patience_us,
                      settings.counters};
}

void pass_on_warning(JobRecording& recording) {
  if (const std::string warning = recording.take_warning(); !warning.empty()) warn(warning);
}

bool records_where_asked(const std::string& output, const std::string& folder) {
  std::error_code ignored;
  if (output.empty() || folder.empty() || folder == std::filesystem::absolute(output, ignored)) return true;
  warn("ignoring --output: the job is already being recorded in " + folder + ".");
  return false;
}

bool spans_nodes(const JobEnvironment& job) {
  return job.components.size() > 1 || job.components.front().nodes > Reading(1);
}

bool speaks_for_its_launch() {
  const auto launch = read_launch(SystemRoot(), ::getpid());
  return !launch || launch->rank == 0;
}

std::string find_probe_aloud() {
  const auto probe = find_probe();
  if (!probe && speaks_for_its_launch()) warn(probe.error().message());
  return probe ? *probe : "";
}

void print_card(int stream, const JobSummary& summary, Details details, const std::string& target) {
  const Diagnosis diagnosis = diagnose(summary, load_settings().policy);
  std::string text = "\n" + card_text(summary, diagnosis, style_for(stream)) +
                     details_text(summary, diagnosis, details, style_for(stream));
  if (!target.empty() && details == Details{}) {
    const std::string flags = std::string(" --threads") + (summary.hardware.gpus.empty() ? "" : " --gpus") +
                              (summary.mpi.ranks.empty() ? "" : " --mpi") +
                              (summary.regions.empty() ? "" : " --regions");
    const std::string hint = "Details: jobcard report " + printable(shell_quoted(target)) + flags;
    if (!diagnosis.findings.empty() || !diagnosis.suggested.lines.empty()) text += "\n";
    text += columns_of(hint) <= page_columns
                ? hint + "\n"
                : "Details: jobcard report FOLDER" + flags + " (as in --output)\n";
  }
  write_all(stream, text);
}

void print_job_card(int stream, const JobEnvironment& job, const std::string& folder, int wait_status,
                    const Settings& settings, std::int64_t nodes) {
  auto summary = summarise_own_job(job, folder, std::nullopt, wait_status, nodes);
  if (!summary) return;
  Adviser(second_us).prepare(*summary, settings.policy.limits);
  print_card(stream, *summary, {}, summary->job.id);
}

}  // namespace jobcard
