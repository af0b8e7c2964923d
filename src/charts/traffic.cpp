#include "charts/parts.hpp"

namespace jobcard {

TrafficMatrix map_traffic(const MpiSummary& mpi) {
  constexpr std::int64_t most_cells = 128;
  TrafficMatrix matrix;
  matrix.ranks = mpi.world_size.value_or(0);
  if (mpi.traffic.empty() || matrix.ranks < 2) return {};
  matrix.ranks_per_cell = (matrix.ranks + most_cells - 1) / most_cells;
  const std::int64_t size = (matrix.ranks + matrix.ranks_per_cell - 1) / matrix.ranks_per_cell;
  matrix.size = static_cast<std::size_t>(size);
  std::vector<double> bytes(matrix.size * matrix.size);
  for (const MpiSummary::Traffic& pair : mpi.traffic) {
    if (std::min(pair.sender, pair.receiver) < Reading(0) ||
        std::max(pair.sender, pair.receiver) >= matrix.ranks)
      continue;
    const std::int64_t at =
        *pair.sender / matrix.ranks_per_cell * size + *pair.receiver / matrix.ranks_per_cell;
    bytes[static_cast<std::size_t>(at)] += as_figure(pair.bytes).value_or(0);
  }
  for (const double sum : bytes) matrix.bytes.push_back(static_cast<float>(sum));
  matrix.caption = "Sends and one-sided writes, without collectives.";
  if (matrix.ranks_per_cell > 1)
    matrix.caption += " A cell adds up " + std::to_string(matrix.ranks_per_cell) + " ranks each way.";
  return matrix;
}

}  // namespace jobcard
