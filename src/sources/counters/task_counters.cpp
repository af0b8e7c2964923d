#include "sources/counters/task_counters.hpp"

namespace jobcard {

void TaskCounts::add(const TaskCounts& more) {
  cycles += more.cycles;
  instructions += more.instructions;
  flop += more.flop;
  covered_ns += more.covered_ns;
  flop_covered_ns += more.flop_covered_ns;
}

Result<TaskCounters> TaskCounters::open(const JobEvents& events, PerfTarget target) {
  TaskCounters counters;
  for (const JobEventGroup& wanted : events) {
    auto group = EventGroup::open(wanted.events, target);
    if (!group && counters.groups_.empty()) return group.error();
    if (!group) {
      counters.groups_.resize(1);
      break;
    }
    counters.groups_.push_back({std::move(*group), wanted.meanings});
  }
  return counters;
}

void TaskCounters::adopt(Descriptor event, EventMeaning meaning, bool leads_group) {
  if (leads_group || groups_.empty()) groups_.emplace_back();
  groups_.back().events.adopt(std::move(event));
  groups_.back().meanings.push_back(meaning);
}

TaskCounts TaskCounters::read() {
  TaskCounts total;
  Reading flop_covered_ns;
  for (auto& [events, meanings] : groups_) {
    const ScaledCounts& counts = events.counts();
    events.read();
    for (std::size_t event = 0; event < meanings.size(); ++event) {
      const double count = counts.count(event) * meanings[event].weight;
      if (meanings[event].what == Counted::cycles) total.cycles += count;
      if (meanings[event].what == Counted::instructions) total.instructions += count;
      if (meanings[event].what == Counted::flop) total.flop += count;
    }
    if (meanings.front().what == Counted::flop) {
      flop_covered_ns = std::min(flop_covered_ns.value_or(INT64_MAX), counts.covered_ns());
    } else {
      total.covered_ns = counts.covered_ns();
    }
  }
  total.flop_covered_ns = flop_covered_ns.value_or(0);
  return total;
}

}  // namespace jobcard
