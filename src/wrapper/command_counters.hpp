#pragma once
// Hardware counters miss threads that exist already, so the wrapper opens them before its command's exec.

#include <functional>

#include "sources/counters/task_counters.hpp"

namespace jobcard {

/// What opens `counters` on a child that has yet to exec. Empty if this machine has none for us.
std::function<void(pid_t)> counter_opener(const SystemRoot& hardware, TaskCounters& counters);

/// Gives them to the collector, without waiting.
void send_counters(int socket, const TaskCounters& counters);

}  // namespace jobcard
