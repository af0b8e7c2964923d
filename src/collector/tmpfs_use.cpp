#include "collector/tmpfs_use.hpp"

#include <cstdlib>
#include <utility>

#include "os/clock.hpp"
#include "sources/tmpfs_files.hpp"

namespace jobcard {

std::int64_t TmpfsUse::estimate_bytes(const Look& look, const IoCounts& job_io) {
  const Reading shared = look.sample.node.shared_memory_bytes;
  const Reading shared_before = std::exchange(node_shared_bytes_, shared);
  const std::int64_t written = job_io.written_bytes - job_io.storage_written_bytes;
  const std::int64_t written_before = std::exchange(written_past_storage_bytes_, written);
  if (!shared || !shared_before) return 0;
  plausible_bytes_ += std::max<std::int64_t>(std::min(*shared - *shared_before, written - written_before), 0);
  if (plausible_bytes_ < mebibyte) return 0;

  const std::int64_t change_bytes = *shared - node_shared_at_search_bytes_;
  const std::int64_t allowance_us = 100 * millisecond_us + look.time_us / 2000;
  if (std::abs(change_bytes) >= mebibyte && spent_us_ < allowance_us) {
    const std::int64_t began_us = own_cpu_time_us();
    files_bytes_ = fresh_tmpfs_bytes(look.root, mounts_, start_unix_us_);
    node_shared_at_search_bytes_ = *shared;
    spent_us_ += own_cpu_time_us() - began_us;
  }
  // Whatever the node has freed since the search may have been ours.
  const std::int64_t freed_bytes = std::max<std::int64_t>(node_shared_at_search_bytes_ - *shared, 0);
  return std::clamp<std::int64_t>(files_bytes_ - freed_bytes, 0, plausible_bytes_);
}

}  // namespace jobcard
