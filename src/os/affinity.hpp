#pragma once

#include <sys/types.h>

#include "model/cpu_set.hpp"

namespace jobcard {

/// The CPUs that a thread may run on (0: the caller). Empty if it is gone.
CpuSet affinity_of(pid_t thread);
void set_own_affinity(const CpuSet& cpus);

}  // namespace jobcard
