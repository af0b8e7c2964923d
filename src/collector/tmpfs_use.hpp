#pragma once

#include <vector>

#include "collector/process_tree.hpp"
#include "sources/mounts.hpp"
#include "sources/task_files.hpp"

namespace jobcard {

/// Files in tmpfs and shared memory take room even while no process has their pages mapped. Without a
/// cgroup that is estimated, as the least of three things, so that no neighbour's are charged: what
/// the job wrote past storage or faulted in beyond its private memory, how far the files or the node's shared
/// memory grew at those times, and the size of the user's new files there and of the nameless ones that the
/// job holds.
class TmpfsUse {
 public:
  TmpfsUse(const std::vector<Mount>& mounts, std::int64_t start_unix_us, Reading node_shared_bytes)
      : mounts_(mounts),
        start_unix_us_(start_unix_us),
        node_shared_bytes_(node_shared_bytes),
        node_shared_at_search_bytes_(node_shared_bytes.value_or(0)) {}

  std::int64_t estimate_bytes(const Look& look, const ProcessTree& tree, std::int64_t page_bytes);

 private:
  /// Returns how far the files have grown since the last search.
  std::int64_t search(const Look& look, const ProcessTree& tree);

  const std::vector<Mount>& mounts_;
  std::int64_t start_unix_us_;
  Reading node_shared_bytes_;
  std::int64_t touched_bytes_ = 0;
  std::int64_t plausible_bytes_ = 0;
  std::int64_t files_bytes_ = 0;
  std::int64_t mapped_bytes_ = 0;
  std::int64_t node_shared_at_search_bytes_;
  std::int64_t spent_us_ = 0;
};

}  // namespace jobcard
