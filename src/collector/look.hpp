#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_set>

#include "recording/sample.hpp"
#include "sources/system_root.hpp"

namespace jobcard {

/// What every part of one look at the process tree shares.
struct Look {
  /// Whatever has not changed is still read again this often, in samples.
  static constexpr std::int64_t refresh_period = 10;
  /// About this many threads have their dear files read at each look; more only to reach all in time.
  static constexpr std::int64_t few_threads = 12;
  static constexpr std::int64_t longest_detail_period = 20;

  const SystemRoot& root;
  std::int64_t start_since_boot_us;  ///< Of the run, on the clock that /proc gives start times in.
  bool whole_job = false;
  std::int64_t time_us = 0;
  std::int64_t serials = 0;
  std::int64_t number = 0;
  std::int64_t node_forks = 0;
  std::int64_t detail_period = 1;  ///< A thread's dear files are read at one look in this many.
  std::int64_t processes_seen = 0;
  std::int64_t threads_seen = 0;
  Reading thread_wait_ns{};
  Reading storage_wait_us{};
  std::int64_t running_threads = 0;  ///< Those that ran before the last look, and new ones.
  std::unordered_set<pid_t> new_tids{};
  Sample sample{};

  void expect_running(std::int64_t more_threads) {
    running_threads += std::max<std::int64_t>(more_threads, 0);
    detail_period = std::clamp<std::int64_t>(running_threads / few_threads, 1, longest_detail_period);
  }

  [[nodiscard]] std::int64_t since_start_us(std::int64_t since_boot_us) const {
    return std::max<std::int64_t>(std::min(since_boot_us - start_since_boot_us, time_us), 0);
  }
};

}  // namespace jobcard
