#pragma once

#include <string>
#include <vector>

#include "sources/node_source.hpp"

namespace jobcard {

struct SourceCheck {
  std::string name;
  bool available;
  std::string detail;  ///< What it gives here, or why it does not and what that costs.
};

/// Tries every source that a collector reads, on this process.
std::vector<SourceCheck> check_sources(const Roots& roots);

/// `wanted` is the setting.
SourceCheck check_counters(const SystemRoot& hardware, bool wanted);

}  // namespace jobcard
