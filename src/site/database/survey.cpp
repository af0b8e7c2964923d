#include "site/database/survey.hpp"

#include <algorithm>
#include <cerrno>
#include <set>

#include "analysis/ending.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"
#include "os/environment.hpp"
#include "scheduler/sacct.hpp"
#include "scheduler/slurm_command.hpp"
#include "site/database/as_owner.hpp"
#include "wrapper/warning.hpp"

namespace jobcard::database {
namespace {

/// Neither libpq's variables, nor those that would move every user's recordings to root's folder.
bool reaches_survey(std::string_view name) {
  return list_contains("PATH,LD_LIBRARY_PATH,TZ,SLURM_CONF,SLURM_CONF_SERVER,JOBCARD_SITE_CONFIG", name);
}

std::string lines_of(const Surveyed& rows) {
  std::string lines = line_of(rows.put_off ? "later" : "attempt", {rows.attempt, rows.problem}) +
                      line_of("job", rows.job) + line_of("use", rows.use);
  for (const Fields& step : rows.steps) lines += line_of("step", step);
  for (const Fields& row : rows.acct_rows) lines += line_of("acct", row);
  return lines;
}

void take_line(std::vector<Surveyed>& jobs, std::string_view line) {
  const std::string_view tag = take_until(line, '\t');
  Fields fields = split(line, '\t');
  if (tag == "attempt" || tag == "later") {
    jobs.push_back({fields.front(), tag == "later", fields.back()});
  } else if (jobs.empty()) {
    return;
  } else if (tag == "job" || tag == "use") {
    (tag == "job" ? jobs.back().job : jobs.back().use) = std::move(fields);
  } else {
    (tag == "step" ? jobs.back().steps : jobs.back().acct_rows).push_back(std::move(fields));
  }
}

}  // namespace

bool is_over(const AccountingRow& job) {
  return job.step().empty() && parse_integer(job.raw_id) && job.submit_unix_s && job.start_unix_s &&
         job.end_unix_s && !job.node_list.empty() && job.state != "RESIZING";
}

bool is_whole(const AccountedJob& job) {
  const auto goes_on = [](const AccountingRow& step) { return is_unfinished(step.state); };
  if (!is_over(job.job)) return false;
  if (*job.job.end_unix_s + settling_s < unix_time_us() / second_us) return true;
  // A short job's end may reach slurmdbd before its start, which has its name, partition and time limit.
  return !job.job.partition.empty() && std::ranges::none_of(job.steps, goes_on);
}

Failure list_jobs(const SurveyPlan& plan, std::vector<std::string> selection,
                  const std::function<void(AccountedJob)>& take_job) {
  selection.insert(selection.end(), {"--allusers", "--clusters=" + plan.cluster});
  return ask_accounting(selection, plan.slurm_patience_us, take_job,
                        [](const Error& problem) { warn("sacct: " + problem.message()); });
}

std::string attempt_of(const AccountingRow& job) {
  return job.raw_id + "@" + std::to_string(job.submit_unix_s.value_or(0));
}

Surveyed rows_of(const AccountingRow& job, const Figures& figures) {
  Surveyed rows{attempt_of(job), false, stored_text(figures.problem), fields_of(job), fields_of(figures.use)};
  for (const JobSummary::Member& step : figures.steps) rows.steps.push_back(fields_of(step));
  for (const AcctRow& row : figures.acct_rows) rows.acct_rows.push_back(fields_of(row));
  return rows;
}

Result<std::vector<Surveyed>> survey(const SurveyPlan& plan, const std::vector<std::string>& attempts) {
  std::vector<std::string> command{own_program(),
                                   "database",
                                   "survey",
                                   "--cluster=" + plan.cluster,
                                   "--slurm-patience=" + std::to_string(plan.slurm_patience_us / second_us),
                                   "--patience=" + std::to_string(plan.recording_patience_us / second_us)};
  command.insert(command.end(), attempts.begin(), attempts.end());
  std::vector<Surveyed> jobs;
  const Failure failure = ask_slurm(
      std::move(command), plan.slurm_patience_us + plan.recording_patience_us + 60 * second_us,
      [&](std::string_view line) { take_line(jobs, line); }, reaches_survey);
  if (failure) return *failure;
  return jobs;
}

Failure print_survey(const SurveyPlan& plan, const std::vector<std::string>& attempts,
                     const std::function<Result<std::string>()>& find_store) {
  // By id, since sacct leaves the steps outside a window of time out of a job's figures.
  std::string ids;
  for (const std::string& attempt : attempts)
    ids += (ids.empty() ? "--jobs=" : ",") + attempt.substr(0, attempt.find('@'));
  std::set<std::string> wanted(attempts.begin(), attempts.end());
  std::vector<AccountedJob> jobs;
  if (Failure failure = list_jobs(plan, {ids}, [&](AccountedJob job) {
        if (is_over(job.job) && wanted.erase(attempt_of(job.job)) > 0) jobs.push_back(std::move(job));
      }))
    return failure;

  // One slow recording delays no other. A second means that the file system hangs, and the rest can wait.
  constexpr int most_timeouts = 2;
  std::map<std::string, int> timeouts_by_user;
  for (const AccountedJob& job : jobs) {
    Surveyed rows{attempt_of(job.job), true};
    if (int& timeouts = timeouts_by_user[job.job.user]; timeouts < most_timeouts && is_whole(job)) {
      const OwnersAnswer answer = ask_as(job.job.user, plan.recording_patience_us, [&] {
        const auto store = find_store();
        return store ? describe_recording(job, *store) : describe_problem(store.error());
      });
      timeouts += answer.timed_out ? 1 : 0;
      Figures figures = accounted_figures(job);
      take_recorded(figures, answer.failure ? describe_problem(*answer.failure) : answer.text, job);
      rows = rows_of(job.job, figures);
    }
    if (!write_all(STDOUT_FILENO, lines_of(rows)))
      return Error{"cannot write the survey", describe_errno(errno)};
  }
  return std::nullopt;
}

}  // namespace jobcard::database
