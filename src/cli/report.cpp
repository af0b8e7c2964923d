#include <unistd.h>

#include "cli/adviser.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "inquiry/lookup.hpp"
#include "scheduler/values.hpp"
#include "views/card.hpp"
#include "views/data.hpp"

namespace jobcard {

Result<Report> make_report(const ReportOptions& options, const Settings& settings) {
  const bool wants_all = options.details.threads || options.format == Format::json || !options.mark.empty() ||
                         (is_job_id(options.target) && options.target.contains('.'));
  auto summary = look_up({options.target, settings.dir, settings.slurm_patience_us,
                          wants_all ? Depth::all_threads : Depth::card, options.mark,
                          options.attempt > 0 ? Reading(options.attempt) : std::nullopt});
  if (!summary) return summary.error();
  Adviser(settings.slurm_patience_us).prepare(*summary, settings.policy.limits);
  Diagnosis diagnosis = diagnose(*summary, settings.policy);
  return Report{std::move(*summary), std::move(diagnosis)};
}

int report_command(const ReportOptions& options) {
  Settings settings = load_settings_aloud();
  if (const Failure failure = apply(options.judging, settings.policy)) return fail(*failure, usage_status);
  const auto report = make_report(options, settings);
  if (!report) return fail(report.error());
  const auto& [summary, diagnosis] = *report;
  if (options.format == Format::json) return print(summary_json(summary, diagnosis));
  if (options.format == Format::csv)
    return print(options.details.threads ? threads_csv(summary)
                                         : summary_csv_header() + summary_csv_row(summary, diagnosis));
  const TextStyle style = style_for(STDOUT_FILENO);
  return print(card_text(summary, diagnosis, style) +
               details_text(summary, diagnosis, options.details, style));
}

}  // namespace jobcard
