#pragma once

#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "collector/ledger.hpp"
#include "collector/protocol.hpp"
#include "collector/tracked_process.hpp"

namespace jobcard {

/// A wrapper, as far as the tree cares: the parent of the command and of every orphan.
struct TreeRoot {
  WrapperState state;
  bool alive = true;
};

/// A process of a whole job that Slurm started, or that has lost its parent.
struct TopProcess {
  pid_t pid;
  std::string step;
};

/// All descendants of the wrappers or of a whole job's top processes, and their totals.
class ProcessTree {
 public:
  using Processes = std::vector<std::unique_ptr<TrackedProcess>>;

  /// `cpu_at_least_us` is a total from elsewhere that was read before this look.
  void sample(Look& look, std::span<const TreeRoot> roots, std::span<const TopProcess> tops,
              Reading cpu_at_least_us);

  /// Reads one process now, which has exited and is about to be reaped.
  void sample_zombie(Look& look, pid_t pid);

  /// Ancestors come before their descendants.
  [[nodiscard]] const Processes& processes() const { return processes_; }
  [[nodiscard]] TrackedProcess* find(pid_t pid) const;

  /// Ends a look: what is now becomes what was before.
  void remember();

  [[nodiscard]] const Ledger& totals() const { return totals_; }
  /// Of the Slurm steps that had a process at this look or the one before.
  [[nodiscard]] const std::map<std::string, Ledger>& steps() const { return steps_; }

 private:
  Processes refresh_known(Look& look);
  void find_new(Look& look, std::span<const TreeRoot> roots, std::span<const TopProcess> tops);
  bool probe_new_pids(Look& look);
  /// Takes in the child of a known process or of `wrapper`, or else any process if it has a `top_step`.
  void adopt(Look& look, pid_t pid, pid_t wrapper = 0, const std::string* top_step = nullptr);
  void add_up(Look& look, std::span<const TreeRoot> roots, const Processes& ended, Reading cpu_at_least_us);

  Processes processes_;
  std::unordered_map<pid_t, TrackedProcess*> by_pid_;
  Ledger totals_;
  std::map<std::string, Ledger> steps_;
  std::int64_t threads_that_ran_ = 0;
  Reading last_pid_;
};

}  // namespace jobcard
