#pragma once
// Several runs of the same work, side by side.

#include <span>

#include "analysis/summary.hpp"

namespace jobcard {

struct Comparison {
  enum class Verdict : std::uint8_t { none, worth_it, not_worth_it };

  /// Against the job with the next fewer resources.
  struct Scaling {
    std::size_t against;
    double resource_ratio;
    double speedup;
    double needed_speedup;
  };
  struct Column {
    const JobSummary* job;
    Reading cpus;
    Reading gpus;
    Figure resources{};
    Figure core_hours{};
    Figure gpu_hours{};
    Figure speedup{};  ///< This and the next are against the baseline.
    Figure parallel_efficiency_percent{};
    std::optional<Scaling> scaling{};
    Verdict verdict = Verdict::none;
    std::string no_verdict_because{};  ///< Empty too for the job with the fewest resources.
  };
  /// A region or an MPI function.
  struct Change {
    std::vector<std::string> path;
    std::vector<Figure> times_s;  ///< For each column, as a mean over processes.
    double change_s = 0;          ///< The largest from the baseline.
  };

  std::vector<Column> columns;
  std::optional<std::size_t> baseline;  ///< The first that ran to its end.
  std::string resource;                 ///< What is counted. Empty if that cannot be told.
  std::vector<Change> regions;          ///< Largest change first, as are the next.
  std::vector<Change> mpi_functions;
  std::vector<std::string> notes;
};

/// Twice the resources are worth it if they run `doubling_speedup` times as fast. Points into `jobs`.
Comparison compare(std::span<const JobSummary> jobs, double doubling_speedup);

}  // namespace jobcard
