#pragma once

#include "analysis/acct.hpp"

namespace jobcard {

struct AcctQuery {
  struct Target {
    std::string id;
    std::string step;  ///< Empty for all.

    /// An array or a heterogeneous job stands for its members.
    [[nodiscard]] bool names(const std::string& job_id) const;
    [[nodiscard]] bool names(const std::string& job_id, const std::string& job_step) const;
  };

  std::string store;
  std::vector<Target> targets{};  ///< None for all jobs.
  std::string name_pattern{};
  Reading since_unix_us{};
  Reading until_unix_us{};
  Reading most_jobs{};
  AcctRows rows = AcctRows::steps;
  /// Names joined by commas, or empty for all. Only the site's database knows the last two.
  std::string users{};
  std::string accounts{};
  std::string clusters{};
  bool misses_targets = true;  ///< A target without a recording is a problem.

  [[nodiscard]] bool wants_step(const std::string& job_id, const std::string& step) const;
  [[nodiscard]] bool wants_name(const std::string& name) const;
};

using TakeJobRow = std::function<void(const AcctJob&, const AcctRow&)>;
using TakeProblem = std::function<void(const Error&)>;

/// Goes through the store's jobs, newest first, and reads no more files than it must. It never asks Slurm.
void search_recordings(const AcctQuery& query, const TakeJobRow& take_row, const TakeProblem& take_problem);

}  // namespace jobcard
