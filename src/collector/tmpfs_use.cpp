#include "collector/tmpfs_use.hpp"

#include <cstdlib>
#include <utility>

#include "os/clock.hpp"
#include "sources/tmpfs_files.hpp"

namespace jobcard {
namespace {

/// The faults since the last look that gave the job private pages, and so filled no shared ones.
std::int64_t private_growth_bytes(const ProcessTree& tree, std::int64_t page_bytes) {
  std::int64_t bytes = 0;
  for (const auto& process : tree.processes()) {
    const std::int64_t before_bytes = process->memory_before.anonymous_bytes;
    if (before_bytes == 0 && process->stat.forked_without_exec) continue;  // It inherited them.
    bytes +=
        std::max<std::int64_t>(std::min(process->memory.anonymous_bytes - before_bytes,
                                        (process->own.faults() - process->own_before.faults()) * page_bytes),
                               0);
  }
  return bytes;
}

}  // namespace

std::int64_t TmpfsUse::estimate_bytes(const Look& look, const ProcessTree& tree, std::int64_t page_bytes) {
  const IoCounts io = tree.totals().io().value_or(IoCounts{});
  const Reading shared = look.sample.node.shared_memory_bytes;
  const Reading shared_before = std::exchange(node_shared_bytes_, shared);
  const std::int64_t touched =
      io.written_bytes - io.storage_written_bytes + tree.totals().usage().faults() * page_bytes;
  const std::int64_t touched_before = std::exchange(touched_bytes_, touched);
  if (!shared || !shared_before) return 0;
  const std::int64_t touched_now_bytes = touched - touched_before - private_growth_bytes(tree, page_bytes);
  // A neighbour that frees shared memory hides ours in the node's figure, but not in the files' sizes.
  std::int64_t growth_bytes = *shared - *shared_before;
  const bool may_have_changed = std::abs(*shared - node_shared_at_search_bytes_) >= mebibyte ||
                                (growth_bytes != 0 && touched_now_bytes >= 4 * mebibyte);
  if (may_have_changed && spent_us_ < 100 * millisecond_us + look.time_us / 2000) {
    growth_bytes = std::max(growth_bytes, search(look, tree));
    node_shared_at_search_bytes_ = *shared;
  }
  plausible_bytes_ += std::max<std::int64_t>(std::min(growth_bytes, touched_now_bytes), 0);
  if (plausible_bytes_ < 4 * mebibyte) return 0;
  // Whatever the node has freed since the search may have been ours.
  const std::int64_t freed_bytes = std::max<std::int64_t>(node_shared_at_search_bytes_ - *shared, 0);
  return std::clamp<std::int64_t>(files_bytes_ + mapped_bytes_ - freed_bytes, 0, plausible_bytes_);
}

std::int64_t TmpfsUse::search(const Look& look, const ProcessTree& tree) {
  const std::int64_t began_us = own_cpu_time_us();
  std::vector<pid_t> pids;
  for (const auto& process : tree.processes()) pids.push_back(process->pid);
  const NamelessMemory nameless = find_nameless_memory(look.root, pids);
  const std::int64_t before_bytes = std::exchange(
      files_bytes_, fresh_tmpfs_bytes(look.root, mounts_, start_unix_us_) + nameless.open_bytes);
  mapped_bytes_ = nameless.only_mapped_bytes;
  spent_us_ += own_cpu_time_us() - began_us;
  return files_bytes_ - before_bytes;
}

}  // namespace jobcard
