#pragma once

#include "collector/look.hpp"
#include "sources/file_positions.hpp"
#include "sources/task_files.hpp"

namespace jobcard {

/// Counts one process's small reads and writes of files. The kernel's counts include pipes, sockets and
/// eventfds. So while calls are many and small, one interval now and then is checked: if its bytes are
/// just those by which the files' positions moved, or which storage moved, few calls can have gone elsewhere.
class SmallCalls {
 public:
  /// `record` is as of the sample before, and has the counts `before`.
  void sample(const Look& look, const IoCounts& before, const IoCounts& now, ProcessRecord& record);

 private:
  void check(const Look& look, pid_t pid, const IoCounts& growth);

  std::optional<FilePositions> positions_;  ///< At the start of an interval that is being checked.
  bool reads_files_ = false;
  bool writes_files_ = false;
  IoCounts unchecked_;  ///< Since the last check; the next decides on them.
  std::int64_t check_at_look_ = 0;
  std::int64_t pause_looks_ = 1;
};

}  // namespace jobcard
