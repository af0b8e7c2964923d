#pragma once
// Where the time of MPI ranks went, as the rules on parallelism need it.

#include <vector>

#include "analysis/summary.hpp"

namespace jobcard {

struct Balance {
  /// Shares of the whole job, from 0 to 1: waiting for the busiest rank, and in MPI even for that one.
  double imbalance_share;
  double communication_share;
  /// Those nearer to the busiest rank than to the mean, and the rest. Both are in the order of their numbers.
  std::vector<const MpiSummary::Rank*> late{};
  std::vector<const MpiSummary::Rank*> early{};
};

/// Nothing with under two ranks, or where time in MPI does not mean waiting.
std::optional<Balance> find_balance(const JobSummary& job);

std::vector<std::int64_t> numbers_of(const std::vector<const MpiSummary::Rank*>& ranks);
/// Means over the ranks.
Figure mean_outside_s(const std::vector<const MpiSummary::Rank*>& ranks);
Figure mean_mpi_percent(const std::vector<const MpiSummary::Rank*>& ranks);

}  // namespace jobcard
