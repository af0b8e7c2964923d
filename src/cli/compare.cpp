#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "inquiry/lookup.hpp"
#include "views/comparison.hpp"

namespace jobcard {

int compare_command(const CompareOptions& options) {
  const std::vector<std::string>& targets = options.targets;
  if (targets.size() < 2 || std::count(targets.begin(), targets.end(), "") > 0)
    return fail({"name two or more jobs to compare", "", "Try 'jobcard compare 461334 461335'."},
                usage_status);
  const Settings settings = load_settings_aloud();
  std::vector<Question> questions;
  questions.reserve(targets.size());
  for (const std::string& target : targets) {
    const bool may_be_step = target.contains('.');
    questions.push_back(
        {target, settings.dir, settings.slurm_patience_us, may_be_step ? Depth::all_threads : Depth::card});
  }
  std::vector<JobSummary> jobs;
  for (Result<JobSummary>& job : look_up_all(questions)) {
    if (!job) return fail(job.error());
    jobs.push_back(std::move(*job));
  }
  const Comparison comparison = compare(jobs, settings.policy.limits.doubling_speedup);
  if (options.format == Format::json) return print(comparison_json(comparison));
  if (options.format == Format::csv) return print(comparison_csv(comparison));
  return print(comparison_text(comparison, style_for(STDOUT_FILENO)));
}

}  // namespace jobcard
