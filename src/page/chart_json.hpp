#pragma once

#include <string>

#include "charts/story.hpp"

namespace jobcard {

/// With one row it would only repeat the timeline.
inline bool has_heat_map(const Track& track) { return track.heat.rows.size() > 1; }

/// What the page's script draws. It holds no '<', so no name can end the element around it.
std::string chart_json(const Story& story);

}  // namespace jobcard
