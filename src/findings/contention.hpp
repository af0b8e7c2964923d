#pragma once
// Whether a node's threads waited for one another. A thread is taken to have wanted a CPU evenly over its
// life, which understates bursts, so that no rule accuses a job of what it may not have done.

#include <string_view>
#include <vector>

#include "analysis/summary.hpp"

namespace jobcard {

struct BusyThread {
  const ThreadRecord* record;
  const ProcessRecord* process;  ///< Null if that was retired from the summary.
  double from_s;
  double to_s;
  double wanted;  ///< The share of its life in which it ran or waited for a CPU.
};

/// Without the sleeping helpers. Empty for a mark, since threads' figures are of their whole lives.
std::vector<BusyThread> busy_threads(const JobSummary& job, const Snapshot& node);

/// Busy threads that wanted the same CPUs.
struct Crowd {
  std::string_view cpus;
  int cpu_count = 0;
  std::vector<BusyThread> threads{};
  double crowded_s = 0;  ///< For how long they wanted more CPUs than those.
  double excess_s = 0;   ///< The CPU time that they wanted beyond them.

  /// While crowded.
  [[nodiscard]] double mean_threads() const { return cpu_count + (crowded_s > 0 ? excess_s / crowded_s : 0); }
};

struct Contention {
  const Snapshot* node;
  Crowd all;  ///< On all the CPUs that the job has there.
  std::vector<Crowd> by_mask{};
  double recoverable_s = 0;  ///< The excess of those that the job's other CPUs had room for.
};

/// Of the nodes on which threads waited at all.
std::vector<Contention> find_contention(const JobSummary& job);

/// Of the time in which they wanted a CPU.
Figure waited_percent(const std::vector<BusyThread>& threads);
/// Ascending, and each once.
std::vector<std::int64_t> ranks_of(const std::vector<BusyThread>& threads);
std::size_t count_processes(const std::vector<BusyThread>& threads);
bool has_openmp(const std::vector<BusyThread>& threads);

}  // namespace jobcard
