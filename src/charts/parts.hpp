#pragma once
// The parts of a story, each from a file of its own.

#include <algorithm>

#include "charts/story.hpp"

namespace jobcard {

void add_tracks(Story& story, const JobSummary& summary);
std::vector<Placement> map_placements(const JobSummary& summary, const Diagnosis& diagnosis);
TrafficMatrix map_traffic(const MpiSummary& mpi);
std::vector<Table> make_tables(const JobSummary& summary, std::size_t most_rows);

/// The summary's files of one of its nodes.
inline std::span<const SeriesFile> files_of(const JobSummary& summary, std::size_t node) {
  const auto [first, last] =
      std::ranges::equal_range(summary.files, SeriesFile{"", node},
                               [](const auto& left, const auto& right) { return left.node < right.node; });
  return {first, last};
}

}  // namespace jobcard
