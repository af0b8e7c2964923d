#pragma once
// The parts of a picture, each from a file of its own.

#include "charts/story.hpp"
#include "paint/column.hpp"

namespace jobcard::paint {

inline constexpr double finding_indent = 16;

/// "Job 461334 · lmp"
std::string title_of(const Story& story);
void add_heading(Column& column, const Story& story, const Style& style);
/// The verdict, the findings and the card's lines.
void add_words(Column& column, const Story& story);

struct ShownTrack {
  const Track* track;
  bool has_heat_map;
};

struct TimelineHeights {
  double line;
  double most_heat;
};

void add_timelines(Column& column, const Story& story, const std::vector<ShownTrack>& tracks,
                   TimelineHeights heights);
void add_placement(Column& column, const Placement& placement);
void add_traffic(Column& column, const TrafficMatrix& traffic);
void add_table(Column& column, const Table& table);

}  // namespace jobcard::paint
