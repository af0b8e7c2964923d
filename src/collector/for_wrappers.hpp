#pragma once

#include "collector/plan.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

/// Records until every wrapper's command has ended, then exits. `first_wrapper` is connected to the
/// wrapper that started us; the node's other ranks come in through `listener`, which may be empty.
[[noreturn]] void collect_for_wrappers(const CollectorPlan& plan, Descriptor first_wrapper,
                                       Descriptor listener);

}  // namespace jobcard
