#include "findings/balance.hpp"

#include <algorithm>

namespace jobcard {
namespace {

double outside_s(const MpiSummary::Rank& rank) { return rank.elapsed_s.value_or(0) - rank.mpi_s.value_or(0); }

/// One thread may then wait in MPI while the others of its rank compute.
bool calls_from_several_threads(const Snapshot& node) {
  return std::ranges::any_of(node.gaps, [](const GapRecord& gap) { return gap.source == mpi_threads_gap; });
}

}  // namespace

std::optional<Balance> find_balance(const JobSummary& job) {
  const MpiSummary& mpi = job.mpi;
  if (mpi.ranks.size() < 2 || !mpi.parallel_efficiency || !mpi.communication_efficiency ||
      std::ranges::any_of(job.nodes, calls_from_several_threads))
    return std::nullopt;
  // Seconds do not compare if some ranks were in more launches than others, or are of another moment.
  const bool by_share = mpi.launches > 1 || job.job.state == "RUNNING";
  const auto load = [&](const MpiSummary::Rank& rank) {
    return by_share ? 100 - rank.percent.value_or(100) : outside_s(rank);
  };
  double longest_s = 0;
  double most = 0;
  double mean = 0;
  for (const MpiSummary::Rank& rank : mpi.ranks) {
    longest_s = std::max(longest_s, rank.elapsed_s.value_or(0));
    most = std::max(most, load(rank));
    mean += load(rank) / static_cast<double>(mpi.ranks.size());
  }
  double file_percent = 0;
  for (const MpiSummary::Function& function : mpi.functions) {
    if (function.name.starts_with("MPI_File_")) file_percent += function.percent.value_or(0);
  }
  const double part = std::min(ratio(longest_s, job.job.elapsed_s).value_or(0), 1.0);
  Balance balance{part * (*mpi.communication_efficiency - *mpi.parallel_efficiency),
                  part * (1 - *mpi.communication_efficiency - file_percent / 100)};
  for (const MpiSummary::Rank& rank : mpi.ranks)
    (load(rank) > (most + mean) / 2 ? balance.late : balance.early).push_back(&rank);
  return balance;
}

std::vector<std::int64_t> numbers_of(const std::vector<const MpiSummary::Rank*>& ranks) {
  std::vector<std::int64_t> numbers;
  numbers.reserve(ranks.size());
  for (const MpiSummary::Rank* rank : ranks) numbers.push_back(rank->rank);
  return numbers;
}

Figure mean_outside_s(const std::vector<const MpiSummary::Rank*>& ranks) {
  Figure sum_s;
  for (const MpiSummary::Rank* rank : ranks) add_known(sum_s, outside_s(*rank));
  return ratio(sum_s, static_cast<double>(ranks.size()));
}

Figure mean_mpi_percent(const std::vector<const MpiSummary::Rank*>& ranks) {
  Figure sum;
  for (const MpiSummary::Rank* rank : ranks) add_known(sum, rank->percent);
  return ratio(sum, static_cast<double>(ranks.size()));
}

}  // namespace jobcard
