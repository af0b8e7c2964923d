#pragma once

#include <unordered_map>

#include "collector/sighting.hpp"
#include "collector/tracked_process.hpp"
#include "segments/thread_segment.hpp"

namespace jobcard {

/// The positions of a sample's ended threads, by their ids.
using EndedByTid = std::unordered_map<pid_t, std::size_t>;

/// Adds what the probe knows of one process's threads to what /proc has shown: their roles, their OpenMP
/// work, their exact ends, and those that lived between two looks.
class ThreadNotes {
 public:
  /// `process` is null if it was never sampled, and `threads` also once it has ended.
  void apply(Look& look, const Sighting& sighting, ProcessRecord* process, ThreadSet* threads,
             EndedByTid& ended);

 private:
  std::int64_t read_obituaries(const ThreadSegment& segment);
  void note_openmp(ProcessRecord& process, const Sighting& sighting);
  /// The row of a thread that has ended: the sample's, a new one, or null if its process has none.
  static ThreadRecord* ended_row(Look& look, pid_t tid, const ProcessRecord* process, EndedByTid& ended);

  std::int64_t obituaries_read_ = 0;
  std::int64_t work_us_ = 0;
  std::int64_t teams_us_ = 0;
  std::vector<EndedThread> obituaries_;  ///< Kept while /proc still shows the thread.
  std::unordered_set<pid_t> cut_off_;
};

}  // namespace jobcard
