#pragma once

#include <cstdint>
#include <vector>

#include "sources/mounts.hpp"

namespace jobcard {

/// Memory held by this user's files in tmpfs that were written at or after `since_unix_us`.
/// Looks at no more than 20,000 entries, so it is a lower bound.
std::int64_t fresh_tmpfs_bytes(const SystemRoot& root, const std::vector<Mount>& mounts,
                               std::int64_t since_unix_us);

/// Shared memory without a name.
struct NamelessMemory {
  std::int64_t open_bytes = 0;         ///< The blocks of such files that are open.
  std::int64_t only_mapped_bytes = 0;  ///< The length of the others, whose blocks only root may ask for.
};
NamelessMemory find_nameless_memory(const SystemRoot& root, const std::vector<pid_t>& pids);

}  // namespace jobcard
