#include "cli/recording.hpp"

#include <filesystem>

#include "model/printable.hpp"
#include "os/environment.hpp"
#include "views/card.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {

Result<StartOptions> resolve(const RecordOptions& options, const Settings& settings) {
  const auto interval_us = options.interval ? parse_interval(*options.interval) : settings.interval_us;
  if (!interval_us) return Error{"--interval", interval_us.error().what, interval_us.error().remedy};
  return StartOptions{options.store.value_or(settings.dir), options.output.value_or(""),
                      settings.hardware_root, *interval_us, settings.slurm_patience_us};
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

void print_card(int stream, const JobSummary& summary, const std::string& target) {
  std::string text = "\n" + card_text(summary, style_for(stream));
  if (!target.empty()) {
    const std::string hint = "Details: jobcard report " + printable(shell_quoted(target)) + " --threads";
    text += columns_of(hint) <= page_columns
                ? hint + "\n"
                : "Details: jobcard report FOLDER --threads, with the folder of --output\n";
  }
  write_all(stream, text);
}

}  // namespace jobcard
