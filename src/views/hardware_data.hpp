#pragma once

#include "analysis/summary.hpp"
#include "views/tree_writer.hpp"

namespace jobcard {

/// The objects `gpu`, `energy` and `counters`.
void put_hardware(TreeWriter& out, const JobSummary& summary);
void put_gpus(TreeWriter& out, const JobSummary& summary);

}  // namespace jobcard
