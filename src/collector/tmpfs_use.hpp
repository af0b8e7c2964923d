#pragma once

#include <vector>

#include "collector/look.hpp"
#include "sources/mounts.hpp"
#include "sources/task_files.hpp"

namespace jobcard {

/// Files written to tmpfs take memory that no process shows. Without a cgroup it is estimated, as the
/// least of three things, so that no neighbour's files are charged: what the job wrote past storage,
/// how far the node's shared memory grew at those times, and the size of the user's new files there.
class TmpfsUse {
 public:
  TmpfsUse(const std::vector<Mount>& mounts, std::int64_t start_unix_us, Reading node_shared_bytes)
      : mounts_(mounts), start_unix_us_(start_unix_us), node_shared_bytes_(node_shared_bytes) {}

  std::int64_t estimate_bytes(const Look& look, const IoCounts& job_io);

 private:
  const std::vector<Mount>& mounts_;
  std::int64_t start_unix_us_;
  Reading node_shared_bytes_;
  std::int64_t written_past_storage_bytes_ = 0;
  std::int64_t plausible_bytes_ = 0;
  std::int64_t files_bytes_ = 0;
  std::int64_t node_shared_at_search_bytes_ = 0;
  std::int64_t spent_us_ = 0;
};

}  // namespace jobcard
