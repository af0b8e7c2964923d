#pragma once

#include <cstdint>

#include "sources/system_root.hpp"

namespace jobcard {

/// How much anonymous memory a number of page faults can have brought in. A fault gives one page, or
/// one huge page, and Linux counts the huge ones only for the whole node.
class FaultYield {
 public:
  explicit FaultYield(const SystemRoot& root);

  /// Huge pages that the node has handed out since boot.
  std::int64_t read_huge_faults();

  [[nodiscard]] std::int64_t most_bytes(std::int64_t faults, std::int64_t huge_faults_on_node) const;
  [[nodiscard]] std::int64_t page_bytes() const { return page_bytes_; }

 private:
  KernelFile vmstat_;
  std::int64_t page_bytes_;
  std::int64_t huge_page_bytes_;
};

}  // namespace jobcard
