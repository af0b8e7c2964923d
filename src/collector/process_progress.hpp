#pragma once

#include <span>
#include <unordered_map>

#include "collector/sighting.hpp"
#include "collector/tracked_process.hpp"
#include "sources/mpi_counts.hpp"

namespace jobcard {

/// What one look shows of one process. Segments that it lacks are null.
struct ProcessView {
  const TrackedProcess& process;
  std::span<const ThreadRecord* const> threads{};
  const Sighting* mpi = nullptr;
  const Sighting* probed_threads = nullptr;
  const Sighting* regions = nullptr;
};

/// The path of the regions that are open in the first thread that has any.
std::string open_regions(const Sighting& regions);

/// Whether one process is getting anywhere. CPU time alone does not tell, since MPI, OpenMP and GPU runtimes
/// spin while they wait.
class ProcessProgress {
 public:
  /// Since the last call, `elapsed_us` ago. The process may be spinning for `stuck_gpus`.
  bool advance(const SystemRoot& root, const ProcessView& view, std::int64_t elapsed_us,
               std::int64_t stuck_gpus);

  /// The MPI function that it is in, or has been polling with.
  [[nodiscard]] std::string_view call(const Sighting& mpi) const;

 private:
  struct Thread {
    std::int64_t cpu_us = 0;
    std::int64_t naps = 0;
    std::int64_t more_cpu_us = 0;  ///< Since the call before, as are the rest.
    std::int64_t more_naps = 0;
    Reading openmp_work_us{};
    bool did_openmp_work = false;
    bool waits = false;
    std::int64_t queued_us = 0;  ///< For a CPU.
    std::int64_t more_queued_us = 0;
  };

  bool moves_data(const TrackedProcess& process, std::int64_t elapsed_us);
  void follow_threads(const ProcessView& view);
  bool advances_in_mpi(const Sighting& mpi, std::int64_t elapsed_us);
  void excuse_openmp_waits(const Sighting& probed_threads);
  bool advances_in_regions(const Sighting& regions);
  [[nodiscard]] bool is_woken_by_data(const SystemRoot& root, pid_t pid) const;
  [[nodiscard]] std::int64_t work_us(std::int64_t process_cpu_us) const;

  std::int64_t cpu_us_ = -1;
  std::int64_t moved_ = 0;
  std::int64_t minor_faults_ = 0;
  std::uint64_t region_events_ = 0;
  std::unordered_map<pid_t, Thread> threads_;
  std::vector<LaneState> lanes_;
  std::string_view polls_with_;
};

}  // namespace jobcard
