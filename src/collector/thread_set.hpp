#pragma once

#include <map>
#include <utility>
#include <vector>

#include "collector/look.hpp"
#include "sources/task_files.hpp"

namespace jobcard {

/// The threads of one process. Each look reads only `schedstat`, the cheapest file. `stat` and `status`,
/// at three and six times the price, are read for threads that ran: always if those are few or busy,
/// otherwise in turns.
class ThreadSet {
 public:
  ThreadSet(pid_t pid, std::int64_t process_serial, std::string step)
      : pid_(pid), process_serial_(process_serial), step_(std::move(step)) {}

  /// `process` is its `stat`, just read, and `growth_us` its CPU time since last time.
  void sample(Look& look, const TaskStat& process, std::int64_t growth_us);

  /// In place of `sample`, for a process that has not run: its threads sleep as they did.
  void sleep_on(const Look& look);
  /// What all threads have waited since the last call. Unknown without `schedstat`.
  Reading take_storage_wait_us() { return std::exchange(storage_wait_us_, std::nullopt); }

  /// Adds the children of threads that may have forked. Unless `thorough`, only those whose turn it is.
  void find_children(const Look& look, bool thorough, std::vector<pid_t>& children);

  /// Lists the threads in the look's sample, as seen now.
  void report(Look& look);
  /// Makes threads that were never reported appear among the ended ones all the same.
  void count_all(Look& look);
  /// `unseen_us` is what the process used after its last sample.
  void end_all(Look& look, std::int64_t unseen_us);

  /// Null if it is not among them.
  ThreadRecord* find(pid_t tid);

  /// Any thread but the first, or 0.
  [[nodiscard]] pid_t other_thread() const;

 private:
  struct Thread {
    ThreadRecord record;
    KernelFile schedstat;
    SchedulerStat scheduled;
    std::int64_t start_since_boot_us = 0;
    std::int64_t cpu_at_stat_ns = 0;
    SchedulerStat at_status;
    std::int64_t voluntary_at_status = 0;
    std::int64_t involuntary_at_status = 0;
    std::int64_t node_forks_at_search = -1;
    std::int64_t slept_us = 0;       ///< By the last time that it was seen asleep.
    char state = 'R';                ///< From `stat`, until it runs again.
    bool blocks_for_storage = true;  ///< By the last kernel function that it was seen blocked in.
    double busy_cpus = 0;
    bool counted = false;  ///< Among the threads seen.
    bool changed = false;
    bool ran_since_search = true;

    [[nodiscard]] bool has_turn(const Look& look, std::int64_t period) const {
      return (record.serial.value_or(0) + look.number) % period == 0;
    }
  };

  bool refresh(Look& look, pid_t tid, Thread& thread);
  void note_state(const Look& look, pid_t tid, Thread& thread, char state) const;
  void count_sleep(const Look& look, Thread& thread);
  bool read_stat(const Look& look, pid_t tid, Thread& thread) const;
  void count_switches(const Look& look, pid_t tid, Thread& thread) const;
  std::int64_t add_new_threads(Look& look);
  static void end(Look& look, std::vector<Thread>& ended, std::int64_t unseen_us);

  pid_t pid_;
  std::int64_t process_serial_;
  std::string step_;
  std::map<pid_t, Thread> threads_;
  Reading storage_wait_us_;
  char first_state_ = 'R';
};

}  // namespace jobcard
