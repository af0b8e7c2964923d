#include "findings/thresholds.hpp"

#include <array>

namespace jobcard {

std::span<const Threshold> all_thresholds() {
  using T = Thresholds;
  static constexpr auto list = std::to_array<Threshold>({
      {"judge_after_s", &T::judge_after_s, "", "The shortest run whose request is judged"},
      {"shortest_run_s", &T::shortest_run_s, "", "The shortest run whose behaviour is judged"},
      {"gpu_worth_cores", &T::gpu_worth_cores, "", "The cores that a GPU counts as, to rank findings"},
      {"gib_worth_cores", &T::gib_worth_cores, "", "The same for a GiB of memory"},

      // Request

      // Placement
      {"shared_cpu_percent", &T::shared_cpu_percent, "threads-share-cpu",
       "Least waiting that other CPUs had room for, in percent of the run"},
      {"threads_per_cpu", &T::threads_per_cpu, "oversubscribed", "Least busy threads to a CPU"},
      {"coupled_threads_per_cpu", &T::coupled_threads_per_cpu, "oversubscribed",
       "The same for MPI ranks and OpenMP threads"},
      {"other_numa_percent", &T::other_numa_percent, "numa-spread",
       "Least share of a process's CPU time outside its main domain"},
      {"neighbour_percent", &T::neighbour_percent, "noisy-neighbour",
       "Least time lost to others, of the time that threads wanted to run"},
      {"throttled_percent", &T::throttled_percent, "cpu-throttled",
       "Least time held back, of the time that threads wanted to run"},

      // Parallelism
      {"imbalance_percent", &T::imbalance_percent, "mpi-imbalance,slow-node",
       "Least share of the job spent waiting for the busiest rank"},
      {"communication_percent", &T::communication_percent, "mpi-bound",
       "Least share of the job that even the busiest rank is in MPI"},
      {"thread_imbalance_percent", &T::thread_imbalance_percent, "thread-imbalance",
       "Least share of the threads' time spent waiting for one another"},
      {"serial_percent", &T::serial_percent, "serial-phase", "Shortest phase, as a share of the run"},
      {"serial_s", &T::serial_s, "serial-phase", "Shortest phase"},
      {"slow_clock_percent", &T::slow_clock_percent, "slow-node",
       "A clock below this share of the other nodes' is slow"},

      // GPU

      // Memory, I/O and energy

      // Hangs
      {"hang_s", &T::hang_s, "suspected-hang", "Least time without progress, also for --on-hang"},
  });
  return list;
}

}  // namespace jobcard
