#pragma once

#include "collector/process_tree.hpp"
#include "sources/page_faults.hpp"

namespace jobcard {

struct TreeMemory {
  std::int64_t anonymous_bytes = 0;
  std::int64_t shared_bytes = 0;
  std::int64_t maybe_copied_bytes = 0;  ///< Taken to be shared, though faults may have copied them.

  [[nodiscard]] std::int64_t needed_bytes() const { return anonymous_bytes + shared_bytes; }
};

/// The memory that a process tree needs, with pages that fork or shared mappings give to several
/// processes counted once. Only `smaps_rollup` tells which those are, at about 9 ms per GiB, so it is
/// read when the answer may have changed and an allowance of CPU time permits. In between, a page
/// that may be shared is taken to be.
class SharedPages {
 public:
  explicit SharedPages(const FaultYield& faults) : page_bytes_(faults.page_bytes()) {}

  /// More is spent on an answer that may be above `peak_bytes`.
  TreeMemory needed(const Look& look, const ProcessTree& tree, std::int64_t peak_bytes);

 private:
  struct Census {
    TreeMemory memory;
    std::vector<TrackedProcess*> sharers;
    std::int64_t counted_elsewhere_bytes = 0;
    std::int64_t mapped_shared_bytes = 0;
    std::int64_t doubt_bytes = 0;
  };

  void add_doubts(Census& census, TrackedProcess& process, const TrackedProcess* parent,
                  std::int64_t elsewhere_bytes) const;
  [[nodiscard]] Census count(const ProcessTree& tree) const;
  bool measure(const Look& look, const std::vector<TrackedProcess*>& sharers, std::int64_t tolerance_bytes);

  std::int64_t page_bytes_;
  std::int64_t measured_shared_bytes_ = 0;
  std::int64_t mapped_shared_when_measured_bytes_ = 0;
  std::int64_t counted_elsewhere_when_measured_bytes_ = 0;
  std::int64_t spent_us_ = 0;
};

}  // namespace jobcard
