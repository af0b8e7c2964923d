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
      {"throttled_percent", &T::throttled_percent, "cpu-throttled",
       "Least time held back, of the time that threads wanted to run"},

      // Parallelism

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
  });
  return list;
}

}  // namespace jobcard
