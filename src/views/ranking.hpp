#pragma once

#include <string>
#include <vector>

#include "analysis/figure.hpp"

namespace jobcard {

/// The sums over one user's or account's jobs. What is unknown is counted apart, and in neither unused sum.
struct RankedRow {
  std::string name;
  Reading jobs;
  Figure core_hours;
  Figure unused_core_hours;
  Figure unknown_core_hours;
  Figure gpu_hours;
  Figure unused_gpu_hours;
  Figure unknown_gpu_hours;
  Figure energy_joules;
  Figure inexact_joules;  ///< Estimated, of a part of the nodes or the time, or Slurm's for whole nodes.
  Reading jobs_without_energy;
};

/// The table of `acct --by`, and its CSV. `kind` is user or account.
std::string ranking_text(const std::vector<RankedRow>& rows, const std::string& kind,
                         std::int64_t since_unix_us, Reading until_unix_us);
std::string ranking_csv(const std::vector<RankedRow>& rows, const std::string& kind);

}  // namespace jobcard
