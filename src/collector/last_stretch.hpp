#pragma once
// What a thread or process uses between its last sample and its end is not seen, but shows in the
// totals of its process or job. That remainder is shared out here.

#include <algorithm>
#include <cmath>
#include <span>

#include "model/units.hpp"

namespace jobcard {

/// CPUs kept busy between two samples, or since it started if that is later.
template <class Record>
double busy_cpus(const Record& record, std::int64_t cpu_growth_us, std::int64_t now_us) {
  const std::int64_t elapsed_us = now_us - record.time_us.value_or(record.start_us.value_or(0));
  return static_cast<double>(cpu_growth_us) / static_cast<double>(std::max(elapsed_us, 10 * millisecond_us));
}

template <class Record>
struct Ended {
  Record* record;
  double busy_cpus;
};

/// Lets all of `ended` go on at their last pace until `unseen_us` is used up, and at most until `now_us`.
/// Whatever is left was used by others, too short-lived to be seen.
template <class Record>
void add_last_stretch(std::span<const Ended<Record>> ended, std::int64_t unseen_us, std::int64_t now_us) {
  const auto gap_us = [&](const Record& record) {
    return static_cast<double>(now_us - record.time_us.value_or(now_us));
  };
  double most_us = 0;
  for (const Ended<Record>& one : ended) most_us += one.busy_cpus * gap_us(*one.record);
  if (unseen_us <= 0 || most_us <= 0) return;
  const double share = std::min(1.0, static_cast<double>(unseen_us) / most_us);
  for (const Ended<Record>& one : ended) {
    Record& record = *one.record;
    const double lived_us = share * gap_us(record);
    const std::int64_t used_us = std::llround(one.busy_cpus * lived_us);
    if (used_us <= 0) continue;
    const auto user_us = static_cast<double>(record.user_us.value_or(0));
    const auto system_us = static_cast<double>(record.system_us.value_or(0));
    const std::int64_t in_kernel_us =
        std::llround(static_cast<double>(used_us) * system_us / std::max(user_us + system_us, 1.0));
    if constexpr (requires { record.wait_us; }) {
      const auto observed_us = static_cast<double>(record.time_us.value_or(0) - record.start_us.value_or(0));
      if (record.wait_us)
        *record.wait_us +=
            std::llround(lived_us * static_cast<double>(*record.wait_us) / std::max(observed_us, 1e4));
    }
    record.time_us = record.time_us.value_or(0) + std::llround(lived_us);
    record.cpu_us = record.cpu_us.value_or(0) + used_us;
    record.user_us = record.user_us.value_or(0) + used_us - in_kernel_us;
    record.system_us = record.system_us.value_or(0) + in_kernel_us;
    record.inferred_cpu_us = used_us;
  }
}

}  // namespace jobcard
