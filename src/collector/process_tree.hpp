#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "collector/protocol.hpp"
#include "collector/tracked_process.hpp"

namespace jobcard {

/// A wrapper, as far as the tree cares: the parent of the command and of every orphan.
struct TreeRoot {
  WrapperState state;
  bool alive = true;
};

/// All descendants of the wrappers, and their totals, which never count anything twice.
class ProcessTree {
 public:
  using Processes = std::vector<std::unique_ptr<TrackedProcess>>;

  void sample(Look& look, std::span<const TreeRoot> roots);

  /// Reads one process now, which has exited and is about to be reaped.
  void sample_zombie(Look& look, pid_t pid);

  /// Ancestors come before their descendants.
  [[nodiscard]] const Processes& processes() const { return processes_; }
  [[nodiscard]] TrackedProcess* find(pid_t pid) const;

  /// Ends a look: what is now becomes what was before.
  void remember();

  [[nodiscard]] const Usage& usage() const { return usage_; }
  [[nodiscard]] const std::optional<IoCounts>& io() const { return io_; }
  /// Page faults since the last look by processes whose memory was not there to be seen at this one.
  [[nodiscard]] std::int64_t unseen_faults() const { return unseen_faults_; }

 private:
  Processes refresh_known(Look& look);
  void find_new(Look& look, std::span<const TreeRoot> roots);
  bool probe_new_pids(Look& look);
  void adopt(Look& look, pid_t pid, pid_t wrapper);
  std::int64_t add_up(std::span<const TreeRoot> roots, const Processes& ended);

  Processes processes_;
  std::unordered_map<pid_t, TrackedProcess*> by_pid_;
  Usage usage_;

  std::optional<IoCounts> io_;
  std::int64_t unseen_faults_ = 0;
  std::int64_t threads_that_ran_ = 0;
  Reading last_pid_;
};

}  // namespace jobcard
