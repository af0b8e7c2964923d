#pragma once

#include "sources/gpus/found_gpu.hpp"

namespace jobcard {

/// Sets `selected` in each of `devices`, which are in the order of their `index`.
void select_gpus(const SystemRoot& hardware, std::vector<FoundGpu>& devices);

}  // namespace jobcard
