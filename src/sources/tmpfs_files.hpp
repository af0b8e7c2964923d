#pragma once

#include <cstdint>
#include <vector>

#include "sources/mounts.hpp"

namespace jobcard {

/// Memory held by this user's files in tmpfs that were written at or after `since_unix_us`.
/// Looks at no more than 20,000 entries, so it is a lower bound.
std::int64_t fresh_tmpfs_bytes(const SystemRoot& root, const std::vector<Mount>& mounts,
                               std::int64_t since_unix_us);

/// The most that these processes hold in shared memory without a name: the blocks of such files that
/// they have open, and the length of those that they only map.
std::int64_t nameless_shared_bytes(const SystemRoot& root, const std::vector<pid_t>& pids);

}  // namespace jobcard
