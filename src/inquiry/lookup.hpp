#pragma once

#include <set>

#include "analysis/summary.hpp"

namespace jobcard {

struct Question {
  /// A job, JOB.STEP, a run's id, a folder or a file. If empty, the job that we are in, or else the latest.
  std::string target;
  std::string store;
  std::int64_t slurm_patience_us = 0;
  Depth depth = Depth::card;
  std::string mark{};
  Reading attempt{};  ///< From 1; the last if unknown.
};

/// Joins what was recorded with what Slurm knows, in at most one call of sacct and one of sstat.
Result<JobSummary> look_up(const Question& question);

/// The same for at least one question, still with one call of sacct.
std::vector<Result<JobSummary>> look_up_all(const std::vector<Question>& questions);

/// Summarises accounting's jobs one by one, with their recordings where the store has any.
class RecordedJobs {
 public:
  /// An empty `store` has none.
  explicit RecordedJobs(std::string store);

  [[nodiscard]] JobSummary summarise(const AccountedJob& job) const;
  [[nodiscard]] const std::set<std::string>& ids() const { return ids_; }

 private:
  std::string store_;
  std::set<std::string> ids_;
};

}  // namespace jobcard
