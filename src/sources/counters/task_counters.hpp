#pragma once

#include "sources/counters/event_group.hpp"
#include "sources/counters/job_events.hpp"

namespace jobcard {

struct TaskCounts {
  double cycles = 0;
  double instructions = 0;
  double flop = 0;
  std::int64_t covered_ns = 0;       ///< Time on a CPU, in the kernel too, that the first two stand for.
  std::int64_t flop_covered_ns = 0;  ///< Likewise.

  void add(const TaskCounts& more);
};

/// The counters of one command or thread.
class TaskCounters {
 public:
  struct Group {
    EventGroup events;
    std::vector<EventMeaning> meanings;
  };

  /// If only the floating-point events are refused, it goes without them.
  static Result<TaskCounters> open(const JobEvents& events, PerfTarget target);

  /// Takes on an event that another process has opened. They must come in the order of `groups`.
  void adopt(Descriptor event, EventMeaning meaning, bool leads_group);
  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }

  /// Since they were opened. It interrupts each of the threads that is running.
  TaskCounts read();

 private:
  std::vector<Group> groups_;
};

}  // namespace jobcard
