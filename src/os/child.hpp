#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>

namespace jobcard {

/// Reaps a child, unless `deadline_us` comes first. SIGCHLD must be blocked.
bool wait_for_exit(pid_t child, std::int64_t deadline_us);

/// Does `work` in a child, so that it can neither crash nor hang this process. False if it was cut short.
bool run_apart(const std::function<void()>& work, std::int64_t patience_us);

}  // namespace jobcard
