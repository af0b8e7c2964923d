#pragma once
// The loader's other half, which asks sacct and reads recordings. It is a program run anew, so that the
// children that it forks for the jobs' owners have never held the database's password or connection.

#include <functional>

#include "site/database/figures.hpp"

namespace jobcard::database {

struct SurveyPlan {
  std::string cluster;
  std::int64_t slurm_patience_us;
  std::int64_t recording_patience_us;
};

/// For so long after a job's end, its steps may still reach accounting and its files the file server.
inline constexpr std::int64_t settling_s = 600;

/// Whether it ran, and has ended.
bool is_over(const AccountingRow& job);
/// Whether accounting also has all that it will get of the job and its steps.
bool is_whole(const AccountedJob& job);

/// Calls `take_job` for each attempt that sacct lists. What it cannot read of them gives a warning.
Failure list_jobs(const SurveyPlan& plan, std::vector<std::string> selection,
                  const std::function<void(AccountedJob)>& take_job);

/// A job's rows as the tables take them.
struct Surveyed {
  std::string attempt;   ///< RAW_ID@SUBMITTED, which is unique on a cluster.
  bool put_off = false;  ///< It has not been looked at, and has no rows.
  std::string problem{};
  Fields job{};
  Fields use{};
  std::vector<Fields> steps{};
  std::vector<Fields> acct_rows{};
};
std::string attempt_of(const AccountingRow& job);
Surveyed rows_of(const AccountingRow& job, const Figures& figures);

/// Runs `jobcard database survey`. Attempts that sacct does not list are missing.
Result<std::vector<Surveyed>> survey(const SurveyPlan& plan, const std::vector<std::string>& attempts);
/// That command. `find_store` is called as the job's owner.
Failure print_survey(const SurveyPlan& plan, const std::vector<std::string>& attempts,
                     const std::function<Result<std::string>()>& find_store);

}  // namespace jobcard::database
