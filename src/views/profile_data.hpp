#pragma once
// The keys `mpi` and `regions` of views/data.hpp.

#include "analysis/profile.hpp"
#include "views/tree_writer.hpp"

namespace jobcard {

void put_mpi(TreeWriter& out, const MpiSummary& mpi);
void put_regions(TreeWriter& out, const std::vector<RegionSummary>& regions);

}  // namespace jobcard
