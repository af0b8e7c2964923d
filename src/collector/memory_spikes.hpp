#pragma once

#include <utility>

#include "collector/process_tree.hpp"
#include "sources/page_faults.hpp"

namespace jobcard {

/// Finds memory that was needed only between two looks, from the kernel's high-water marks. Those
/// include mapped files, so a mark is believed only as far as page faults can explain it: the kernel
/// maps file pages at least sixteen to a fault, and anonymous ones singly or as huge pages.
class MemorySpikes {
 public:
  explicit MemorySpikes(FaultYield& faults);

  /// The most that the job needed since the last look, if a mark shows it. `needed_bytes` is what it
  /// needs now, and `largest_reaped_bytes` the highest mark that wait4 has given.
  Reading peak_bytes(const Look& look, const ProcessTree& tree, std::int64_t needed_bytes,
                     std::int64_t largest_reaped_bytes);

  /// By how much mapped files have raised the marks since this was last asked.
  std::int64_t take_mapped_bytes() { return std::exchange(mapped_bytes_, 0); }

 private:
  Reading need_at_mark(std::int64_t mark_bytes, std::int64_t file_bytes, std::int64_t before_bytes,
                       std::int64_t faulted_bytes);
  Reading peak_among_living(const ProcessTree& tree, std::int64_t needed_bytes, std::int64_t huge_faults);

  FaultYield& faults_;
  std::int64_t huge_faults_before_;
  std::int64_t huge_faults_two_before_;
  std::int64_t needed_before_bytes_ = 0;
  std::int64_t highest_mark_bytes_ = 0;
  std::int64_t most_unseen_bytes_ = 0;
  std::int64_t mapped_bytes_ = 0;
  ResidentMemory largest_seen_;  ///< The last sight of the process with the highest mark.
  std::int64_t largest_serial_ = 0;
};

}  // namespace jobcard
