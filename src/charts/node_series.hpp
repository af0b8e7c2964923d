#pragma once

#include <functional>
#include <map>

#include "charts/cells.hpp"
#include "charts/measures.hpp"

namespace jobcard {

/// One node's cells, by the measure's position in `all_measures` and the GPU's index, or else -1.
using NodeCells = std::map<std::pair<std::size_t, std::int64_t>, std::vector<Cell>>;

using TakeMeasure = std::function<void(std::size_t measure, std::int64_t gpu, const Stretch& stretch)>;

/// Hands over what each row of the file says of each measure, with the keys of `NodeCells`.
Failure read_measures(const Snapshot& node, const SeriesFile& file, const TakeMeasure& take);

/// `files` are the node's. Where they have next to no rows, the summary's overview stands in.
NodeCells read_node_cells(const Snapshot& node, std::span<const SeriesFile> files, const TimeGrid& grid);

}  // namespace jobcard
