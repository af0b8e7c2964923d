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
      {"idle_cores_percent", &T::idle_cores_percent, "idle-cores",
       "Cores that are busy less than this are idle"},
      {"fed_gpu_percent", &T::fed_gpu_percent, "idle-cores",
       "A job with GPUs is judged only if they are so busy"},
      {"memory_unused_percent", &T::memory_unused_percent, "memory-unused",
       "A peak below this share of the request is too little"},
      {"least_unused_mib", &T::least_unused_mib, "memory-unused",
       "Least memory on a node that is worth freeing"},
      {"default_gib_per_cpu", &T::default_gib_per_cpu, "memory-unused",
       "The default for memory, where Slurm is not asked"},
      {"memory_headroom_percent", &T::memory_headroom_percent, "memory-unused",
       "Added to a recorded peak, and twice to one that Slurm sampled"},
      {"time_unused_percent", &T::time_unused_percent, "time-unused",
       "A run below this share of its limit is too short"},
      {"least_unused_minutes", &T::least_unused_minutes, "time-unused", "Least time that is worth giving up"},
      {"time_headroom_percent", &T::time_headroom_percent, "time-unused",
       "Added to the time of a run, with two minutes more"},
      {"longest_hours", &T::longest_hours, "time-limit,idle-cores",
       "The longest limit to suggest; at 0 only the partition's counts"},
      {"doubling_speedup", &T::doubling_speedup, "idle-cores,idle-nodes",
       "What twice the resources must gain in 'jobcard compare'"},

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
      {"idle_gpu_percent", &T::idle_gpu_percent, "idle-gpu,ranks-share-gpu",
       "The utilization under which a GPU is idle"},
      {"seldom_busy_gpu_percent", &T::seldom_busy_gpu_percent, "idle-gpu",
       "The mean utilization of all GPUs under which they are hardly used"},
      {"hollow_gpu_multiprocessor_percent", &T::hollow_gpu_multiprocessor_percent, "idle-gpu",
       "Busy multiprocessors, under which a busy GPU does next to nothing"},
      {"hollow_gpu_power_percent", &T::hollow_gpu_power_percent, "idle-gpu",
       "The same for power, of the cap, if there is no memory traffic"},
      {"starved_gpu_percent", &T::starved_gpu_percent, "starved-gpu,gpu-throttled",
       "The utilization under which a GPU is not well fed"},
      {"saturated_loader_percent", &T::saturated_loader_percent, "starved-gpu",
       "Least time that a saturated worker runs or is ready to"},
      {"full_gpu_memory_percent", &T::full_gpu_memory_percent, "gpu-memory-full",
       "Least peak, if memory grew or the job failed"},
      {"reserved_gpu_memory_percent", &T::reserved_gpu_memory_percent, "gpu-memory-full",
       "Least peak otherwise"},
      {"throttled_gpu_percent", &T::throttled_gpu_percent, "gpu-throttled", "Least time slowed"},

      // Memory, I/O and energy
      {"least_growth_s", &T::least_growth_s, "memory-growth", "The shortest run that shows a trend"},
      {"memory_growth_percent", &T::memory_growth_percent, "memory-growth",
       "Least growth after start-up, of the last level"},
      {"growth_horizon_runs", &T::growth_horizon_runs, "memory-growth",
       "How many times its length a run is carried on, if that is past its time limit"},
      {"paging_percent", &T::paging_percent, "paging", "Least time stood still"},
      {"io_bound_percent", &T::io_bound_percent, "io-bound,starved-gpu",
       "Least time stood still for storage"},
      {"small_io_percent", &T::small_io_percent, "small-io",
       "Least share of the working time that the calls took"},
      {"least_io_loss_s", &T::least_io_loss_s, "paging,io-bound,small-io", "Least time lost"},
      {"memory_bound_cycles", &T::memory_bound_cycles, "memory-bound",
       "Least cycles for an instruction; half as many if traffic confirms it"},
      {"memory_bound_bytes", &T::memory_bound_bytes, "memory-bound",
       "Least memory traffic for an instruction, where it is known"},
      {"memory_bound_spin_percent", &T::memory_bound_spin_percent, "memory-bound",
       "Most time in MPI, or waiting in OpenMP"},

      // Hangs
      {"hang_s", &T::hang_s, "suspected-hang", "Least time without progress, also for --on-hang"},
  });
  return list;
}

}  // namespace jobcard
