#pragma once
// What the rules on storage share.

#include <string>

#include "analysis/summary.hpp"

namespace jobcard {

/// A process, with the node that it ran on.
struct PlacedProcess {
  const Snapshot* node = nullptr;
  const ProcessRecord* record = nullptr;
};

/// The process in which `figure` is largest; null if it is above zero in none.
PlacedProcess process_with_most(const JobSummary& job, Reading ProcessRecord::* figure);

/// "rank 3 (lmp) on node2", or "dd (pid 412)".
std::string name_process(const JobSummary& job, PlacedProcess process);

/// The share of the run, from 0 to 1, in which the job stood still for storage. Waits that other work
/// went on beside are left out.
double share_held_by_storage(const JobSummary& job);

}  // namespace jobcard
