#pragma once
// The files of /proc/PID and /proc/PID/task/TID, as typed values. See proc(5).

#include <sys/types.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/units.hpp"

namespace jobcard {

std::string process_path(pid_t pid, std::string_view file);
std::string thread_path(pid_t pid, pid_t tid, std::string_view file);

/// The length of the clock tick in which /proc counts CPU time.
std::int64_t tick_us();

/// Unknown if it is negative or thousands of years, so that sums cannot overflow.
Reading ticks_to_us(Reading ticks);

struct CpuUsage {
  std::int64_t user_us = 0;
  std::int64_t system_us = 0;
  std::int64_t minor_faults = 0;
  std::int64_t major_faults = 0;

  static constexpr std::array counters{&CpuUsage::user_us, &CpuUsage::system_us, &CpuUsage::minor_faults,
                                       &CpuUsage::major_faults};
};

struct TaskStat {
  std::string name;
  char state = '?';
  pid_t parent = 0;
  bool forked_without_exec = false;
  bool leads_process = true;
  CpuUsage own;
  CpuUsage reaped_children;
  std::int64_t threads = 0;
  std::int64_t start_since_boot_us = 0;
  std::int64_t stack_address = 0;  ///< Changes on exec.
  std::int64_t last_cpu = 0;
};
std::optional<TaskStat> parse_stat(std::string_view text);

struct SchedulerStat {
  std::int64_t cpu_ns = 0;
  std::int64_t wait_ns = 0;
  std::int64_t timeslices = 0;
  bool operator==(const SchedulerStat&) const = default;
};
std::optional<SchedulerStat> parse_schedstat(std::string_view text);

struct ThreadStatus {
  std::string cpus_allowed;
  Reading voluntary_switches;
  Reading involuntary_switches;
};
ThreadStatus parse_thread_status(std::string_view status);

struct ResidentMemory {
  std::int64_t anonymous_bytes = 0;
  std::int64_t shared_bytes = 0;
  std::int64_t file_bytes = 0;
  std::int64_t swap_bytes = 0;
  std::int64_t high_water_bytes = 0;  ///< Of the first three together.

  [[nodiscard]] std::int64_t needed_bytes() const { return anonymous_bytes + shared_bytes; }
};
/// Empty for a task that has exited.
std::optional<ResidentMemory> parse_resident_memory(std::string_view status);

/// Resident memory with each page divided among the processes that map it.
struct ProportionalMemory {
  std::int64_t anonymous_bytes = 0;
  std::int64_t shared_bytes = 0;
};
/// `resident` serves kernels before 5.3, which give only the sum over all kinds of page.
std::optional<ProportionalMemory> parse_smaps_rollup(std::string_view text, const ResidentMemory& resident);

/// The kernel adds a child's counts to its parent's when it is reaped.
struct IoCounts {
  std::int64_t read_bytes = 0;
  std::int64_t written_bytes = 0;
  std::int64_t read_calls = 0;
  std::int64_t write_calls = 0;
  std::int64_t storage_read_bytes = 0;
  std::int64_t storage_written_bytes = 0;

  static constexpr std::array counters{&IoCounts::read_bytes,         &IoCounts::written_bytes,
                                       &IoCounts::read_calls,         &IoCounts::write_calls,
                                       &IoCounts::storage_read_bytes, &IoCounts::storage_written_bytes};
};
std::optional<IoCounts> parse_io(std::string_view text);

/// For CpuUsage and IoCounts.
template <class Counts>
void add_counts(Counts& sum, const Counts& other, std::int64_t sign = 1) {
  for (const auto counter : Counts::counters) sum.*counter += sign * other.*counter;
}

template <class Counts>
void raise_counts(Counts& counts, const Counts& other) {
  for (const auto counter : Counts::counters) counts.*counter = std::max(counts.*counter, other.*counter);
}

/// For `children` and `cgroup.procs`.
std::vector<pid_t> parse_pids(std::string_view text);

}  // namespace jobcard
