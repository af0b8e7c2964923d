#pragma once

#include <string>

#include "model/records.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

struct CollectorPlan {
  RunRecord run;
  std::string recording_path;
  std::string hardware_root;
  std::int64_t start_monotonic_us = 0;
  std::int64_t ranks_on_node = 1;
  pid_t launcher = 0;  ///< 0 unless the wrappers are ranks.
};

/// Records until every wrapper's command has ended, then exits. `first_wrapper` is connected to the wrapper
/// that started us; the node's other ranks come in through `listener`, which may be empty. Call it in a
/// process of its own, with all signals blocked.
[[noreturn]] void run_collector(CollectorPlan plan, Descriptor first_wrapper, Descriptor listener);

}  // namespace jobcard
