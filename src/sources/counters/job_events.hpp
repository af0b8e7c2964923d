#pragma once
// Which events count a job's cycles, instructions and floating-point operations on this processor.

#include <vector>

#include "sources/counters/pmu.hpp"

namespace jobcard {

enum class Counted : std::int32_t { cycles, instructions, flop };

/// What one count of an event stands for.
struct EventMeaning {
  Counted what = Counted::cycles;
  std::int32_t weight = 1;
};

struct JobEventGroup {
  std::vector<PerfEvent> events;
  std::vector<EventMeaning> meanings;
};

/// Cycles and instructions are the first group. Any others add up to the floating-point operations.
using JobEvents = std::vector<JobEventGroup>;

/// Where there are no counters, this costs one listing of a folder.
Result<JobEvents> find_job_events(const SystemRoot& root);

}  // namespace jobcard
