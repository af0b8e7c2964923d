#pragma once

#include <map>

#include "charts/cells.hpp"
#include "charts/measures.hpp"

namespace jobcard {

/// One node's cells, by the measure's position in `all_measures` and the GPU's index, or else -1.
using NodeCells = std::map<std::pair<std::size_t, std::int64_t>, std::vector<Cell>>;

/// `files` are the node's. Where they have next to no rows, the summary's overview stands in.
NodeCells read_node_cells(const Snapshot& node, std::span<const SeriesFile> files, const TimeGrid& grid);

}  // namespace jobcard
