#pragma once

#include <ctime>
#include <memory>

#include "collector/small_calls.hpp"
#include "collector/thread_set.hpp"
#include "collector/usage.hpp"

namespace jobcard {

/// One process of the job. It is known by its pid and start time, so a reused pid is another process.
class TrackedProcess {
 public:
  /// Null if it is gone.
  static std::unique_ptr<TrackedProcess> open(Look& look, pid_t pid, const TaskStat& stat,
                                              const std::string& step, bool hidden_by_parent);

  /// False if it has ended and been reaped. A process that has not run costs one system call.
  bool sample(Look& look, bool force);

  pid_t pid;
  ProcessRecord record;
  ThreadSet threads;
  TaskStat stat;
  Usage own;
  std::optional<IoCounts> io;
  ResidentMemory memory;
  double busy_cpus = 0;
  /// One of jobcard's own among a whole job's processes: it is our cost, and is not listed.
  bool hidden = false;
  bool hides_children = false;
  bool counted = false;   ///< Among the processes seen.
  bool was_read = false;  ///< At the last `sample`.

  /// As they stood at the last whole look, and zero for a new program.
  Usage own_before;
  ResidentMemory memory_before;

  /// Kept by SharedPages, and reset by exec.
  struct Sharing {
    Reading counted_elsewhere_bytes;
    Reading faults_when_measured;
    bool measured = false;
  } sharing;

  TrackedProcess(Look& look, pid_t process_id, clockid_t cpu_clock, TaskStat first_stat,
                 const std::string& step);

 private:
  void leave_list(Look& look);
  void read_environment(const Look& look);
  void read_memory(const Look& look);
  void read_io(const Look& look);

  clockid_t cpu_clock_;
  KernelFile stat_file_;
  KernelFile status_file_;
  KernelFile io_file_;
  SmallCalls small_calls_;
};

}  // namespace jobcard
