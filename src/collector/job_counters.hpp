#pragma once

#include <map>

#include "collector/plan.hpp"
#include "recording/sample.hpp"
#include "sources/counters/task_counters.hpp"

namespace jobcard {

/// A wrapper sends one of these with each event that it has opened on its command.
struct CounterMessage {
  EventMeaning meaning;
  bool leads_group = false;
  bool is_last = false;
};

/// The cycles, instructions and floating-point operations of a node's part of the job.
class JobCounters {
 public:
  JobCounters(const SystemRoot& hardware, const CollectorPlan& plan);

  void adopt(std::size_t wrapper, const CounterMessage& message, Descriptor event);

  /// Sets the counts since the start. Where reading is dear they may be some seconds old, unless `exact`.
  void sample(const Sample& sample, bool exact, MeterRecord& record);

 private:
  void follow_threads(const Sample& sample);
  void read_all(const JobRecord& job);

  /// Numbers from here on are left for the sockets of ranks that have yet to join.
  std::int64_t descriptors_below_;
  std::map<std::size_t, TaskCounters> arriving_;
  std::vector<TaskCounters> commands_;

  JobEvents events_;  ///< Empty unless threads are to be attached to.
  std::map<Reading, TaskCounters> threads_by_serial_;
  TaskCounts of_ended_threads_;

  TaskCounts counts_;
  std::int64_t counted_user_us_ = 0;
  std::int64_t read_due_us_ = 0;
  std::size_t parts_ = 0;
};

}  // namespace jobcard
