#include "collector/pace.hpp"

#include <algorithm>

namespace jobcard {

void Pace::plan_after(const Sample& sample, std::int64_t cost_us, std::int64_t age_us) {
  constexpr std::size_t few_threads = 32;
  const std::int64_t youth_us = age_us - young_since_us_;
  due_us_ = (age_us / interval_us_ + 1) * interval_us_;
  if (youth_us > 8 * interval_us_) return;
  spent_us_ += cost_us;
  const bool busy = sample.job.busy_millicpus >= Reading(250);
  const bool few = sample.threads.size() <= few_threads;
  const std::int64_t allowance_us = (few ? 20 * millisecond_us : 0) + sample.job.cpu_us.value_or(0) / 2000;
  if (spent_us_ + cost_us > allowance_us || (!busy && !few)) return;

  const std::int64_t gap_us = std::max(shortest_gap_us, busy ? youth_us / 8 : 2 * youth_us);
  if (age_us + gap_us + gap_us / 2 <= due_us_) due_us_ = age_us + gap_us;
}

}  // namespace jobcard
