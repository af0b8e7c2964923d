#include "wrapper/command_counters.hpp"

#include "collector/job_counters.hpp"
#include "segments/message.hpp"

namespace jobcard {

std::function<void(pid_t)> counter_opener(const SystemRoot& hardware, TaskCounters& counters) {
  if (perf_is_forbidden()) return {};
  auto events = find_job_events(hardware);
  if (!events) return {};
  return [events = std::move(*events), &counters](pid_t child) {
    if (auto opened = TaskCounters::open(events, {PerfTarget::Kind::command, child}))
      counters = std::move(*opened);
  };
}

void send_counters(int socket, const TaskCounters& counters) {
  for (const TaskCounters::Group& group : counters.groups()) {
    const std::size_t count = group.meanings.size();
    for (std::size_t index = 0; index < count; ++index) {
      const CounterMessage message{group.meanings[index], index == 0,
                                   &group == &counters.groups().back() && index + 1 == count};
      if (!send_with_descriptor(socket, &message, sizeof message, group.events.descriptors()[index].get()))
        return;
    }
  }
}

}  // namespace jobcard
