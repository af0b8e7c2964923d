#pragma once

#include "analysis/acct.hpp"

namespace jobcard {

struct AcctQuery {
  struct Target {
    std::string id;
    std::string step;  ///< Empty for all.
  };

  std::string store;
  std::vector<Target> targets{};  ///< None for all jobs.
  std::string name_pattern{};
  Reading since_unix_us{};
  Reading until_unix_us{};
  Reading most_jobs{};
  AcctRows rows = AcctRows::steps;
};

/// Goes through the store's jobs, newest first, and reads no more files than it must. It never asks Slurm.
void search_recordings(const AcctQuery& query,
                       const std::function<void(const AcctJob&, const AcctRow&)>& take_row,
                       const std::function<void(const Error&)>& take_problem);

}  // namespace jobcard
