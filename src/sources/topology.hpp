#pragma once

#include <vector>

#include "model/records.hpp"
#include "model/result.hpp"

namespace jobcard {

/// Each hardware thread with its core, package and NUMA node. HWLOC_FSROOT, HWLOC_XMLFILE and
/// HWLOC_SYNTHETIC name another machine. This changes the environment, so call it before starting
/// threads and never in a process that will start the user's command.
Result<std::vector<CpuRecord>> read_topology();

}  // namespace jobcard
