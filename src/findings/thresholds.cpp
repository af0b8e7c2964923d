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

      // Memory, I/O and energy

      // Hangs
      {"hang_s", &T::hang_s, "suspected-hang", "Least time without progress, also for --on-hang"},
  });
  return list;
}

}  // namespace jobcard
