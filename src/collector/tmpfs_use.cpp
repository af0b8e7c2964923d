#include "collector/tmpfs_use.hpp"

#include <cstdlib>
#include <utility>

#include "os/clock.hpp"
#include "sources/tmpfs_files.hpp"

namespace jobcard {

std::int64_t TmpfsUse::estimate_bytes(const Look& look, const ProcessTree& tree, std::int64_t faulted_bytes) {
  const IoCounts io = tree.totals().io().value_or(IoCounts{});
  const Reading shared = look.sample.node.shared_memory_bytes;
  const Reading shared_before = std::exchange(node_shared_bytes_, shared);
  const std::int64_t touched = io.written_bytes - io.storage_written_bytes + faulted_bytes;
  const std::int64_t touched_before = std::exchange(touched_bytes_, touched);
  if (!shared || !shared_before) return 0;
  plausible_bytes_ += std::max<std::int64_t>(std::min(*shared - *shared_before, touched - touched_before), 0);
  if (plausible_bytes_ < 4 * mebibyte) return 0;

  const std::int64_t change_bytes = *shared - node_shared_at_search_bytes_;
  const std::int64_t allowance_us = 100 * millisecond_us + look.time_us / 2000;
  if (std::abs(change_bytes) >= mebibyte && spent_us_ < allowance_us) {
    const std::int64_t began_us = own_cpu_time_us();
    std::vector<pid_t> pids;
    for (const auto& process : tree.processes()) pids.push_back(process->pid);
    files_bytes_ =
        fresh_tmpfs_bytes(look.root, mounts_, start_unix_us_) + nameless_shared_bytes(look.root, pids);
    node_shared_at_search_bytes_ = *shared;
    spent_us_ += own_cpu_time_us() - began_us;
  }
  // Whatever the node has freed since the search may have been ours.
  const std::int64_t freed_bytes = std::max<std::int64_t>(node_shared_at_search_bytes_ - *shared, 0);
  return std::clamp<std::int64_t>(files_bytes_ - freed_bytes, 0, plausible_bytes_);
}

}  // namespace jobcard
