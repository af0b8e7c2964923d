#pragma once

#include <map>
#include <span>

#include "collector/sighting.hpp"
#include "model/hardware_records.hpp"
#include "segments/region_tree.hpp"

namespace jobcard {

/// Counts the iterations of a node's main loop. One process stands for all, and each look reads only one
/// segment of a kind: the one that showed a loop last time, or else the next in turn.
class Iterations {
 public:
  /// Sets the iteration columns, which count from the start of the run.
  void sample(std::span<const Sighting> annotated, std::span<const Sighting> ranks, MeterRecord& meters);

 private:
  struct Choice {
    const HandedSegment* followed = nullptr;
    std::size_t turn = 0;

    const Sighting* among(std::span<const Sighting> sightings);
  };
  /// The call that ended the last iteration counted.
  struct Beat {
    std::int64_t number = 0;
    std::uint32_t site = 0;
  };

  /// These return whether the process has a loop.
  bool follow_marks(const Sighting& sighting);
  bool follow_calls(const Sighting& sighting);
  void count(std::int64_t iterations, std::int64_t span_ns, std::string_view source);

  Choice annotated_;
  Choice rank_;
  std::map<std::size_t, OuterLoop> counted_loops_;  ///< By position.
  std::int64_t marks_followed_until_ns_ = 0;
  Beat last_beat_;
  std::int64_t counted_until_ns_ = 0;
  Reading iterations_;
  Reading span_ns_;
  std::string_view source_;
};

}  // namespace jobcard
