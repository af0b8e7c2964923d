#pragma once
// The figures that come from inside the job's processes.

#include <string>
#include <vector>

#include "analysis/figure.hpp"
#include "model/snapshot.hpp"

namespace jobcard {

/// MPI_Init and MPI_Finalize are in no figure but their own rows.
struct MpiSummary {
  struct Rank {
    std::int64_t rank = 0;
    std::string node{};  ///< Like the call, of its latest launch.
    Figure elapsed_s{};
    Figure mpi_s{};
    Figure percent{};
    std::string call{};
    Figure call_s{};
  };
  struct Function {
    std::string name;
    Reading calls{};
    Figure total_s{};
    Figure percent{};  ///< Of all ranks' time.
    Reading bytes{};
    bool sampled = false;
  };
  struct Traffic {
    Reading sender;
    Reading receiver;
    Reading messages{};
    Reading bytes{};
  };

  Figure percent;
  Figure load_balance;
  Figure communication_efficiency;
  Figure parallel_efficiency;
  std::string unknown_because;  ///< Empty if nothing suggests that the job uses MPI.
  Reading world_size;           ///< The largest.
  std::int64_t launches = 0;
  std::vector<Rank> ranks;
  std::vector<Function> functions;  ///< Longest first.
  std::vector<Traffic> traffic;     ///< By sender, then receiver.
};

struct OpenMpSummary {
  Figure work_s;
  Figure teams_s;  ///< The time of each parallel region, times its threads.
  Figure work_percent;
  Reading most_threads;  ///< In one team.
};

/// A region's children follow it, one deeper. Times are over the processes that entered it.
struct RegionSummary {
  std::size_t depth;
  std::string name;
  Reading processes;
  Reading calls;
  Figure least_s;
  Figure mean_s;
  Figure most_s;
  Figure percent;      ///< Of all processes' time in regions.
  Figure own_percent;  ///< The same, without its children.
};

/// `running` says that the nodes' files are of different moments.
MpiSummary summarise_mpi(const std::vector<Snapshot>& nodes, bool running);
OpenMpSummary summarise_openmp(const std::vector<Snapshot>& nodes);
std::vector<RegionSummary> summarise_regions(const std::vector<Snapshot>& nodes);

}  // namespace jobcard
