#pragma once
// What EAR's --ear-user-db=PREFIX leaves: PREFIX.NODE.time.csv with a line for each step, and
// PREFIX.NODE.time.loops.csv with one for each ten seconds. Lines are appended, so write each step once.
// Files are made as the caller, for the caller alone; their folder must exist.

#include "analysis/summary.hpp"

namespace jobcard {

struct EarFilesOrder {
  std::string prefix;
  std::string folder;  ///< Of the job's recordings: STORE/JOB.
  /// A number, or "sb" for the whole job. Empty for each numbered step, or the whole job if it has none.
  std::string step{};
  std::string node{};  ///< Empty for all. Only this node's recordings are read.
};

/// Of the job's last attempt. Collectors that can be reached from here first write what they have.
Failure append_ear_files(const EarFilesOrder& order);

/// The same for the command that `jobcard run` has just summarised, as a `part` of a job's recording if so.
Failure append_ear_files(const std::string& prefix, const JobSummary& run,
                         const std::optional<Selection>& part);

}  // namespace jobcard
