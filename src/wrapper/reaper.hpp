#pragma once

#include "collector/protocol.hpp"

namespace jobcard {

/// Reaps a child that has exited, adds what it and its descendants used to `usage`, and returns its
/// wait status.
int reap_into(ReapedUsage& usage, pid_t child);

}  // namespace jobcard
