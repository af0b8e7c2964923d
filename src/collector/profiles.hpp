#pragma once

#include "collector/iterations.hpp"
#include "collector/process_tree.hpp"
#include "collector/profile_totals.hpp"
#include "collector/thread_notes.hpp"
#include "segments/tick_rate.hpp"

namespace jobcard {

/// Follows the segments of the probe and of the annotation library, from their coming to their process's end.
class Profiles {
 public:
  Profiles(const SystemRoot& root, std::int64_t start_monotonic_us, std::vector<GapRecord>& gaps)
      : inbox_(root), start_monotonic_us_(start_monotonic_us), gaps_(gaps) {}

  SegmentInbox& inbox() { return inbox_; }

  /// Comes after the tree's part of a look. `command` numbers the latest `jobcard run` of a whole job.
  void sample(Look& look, const ProcessTree& tree, std::int64_t command);

  /// The segments of living processes, as of the last look.
  [[nodiscard]] std::vector<Sighting> sightings() const;
  /// Null unless the process is a rank. What is written there stays in its later rows.
  RankRecord* rank_of(const Sighting& sighting);

 private:
  /// What we keep of one segment, as far as it is of that kind.
  struct Followed {
    CohortKey key;
    ThreadNotes threads{};
    RankRecord rank{};
    Cohorts<MpiTotals>::Cohort* launch = nullptr;
    Cohorts<RegionTotals>::Cohort* annotated = nullptr;
  };

  [[nodiscard]] Sighting sight(const HandedSegment& handed) const;
  void notice_ends(const ProcessTree& tree);
  void sample_iterations(MeterRecord& meters);
  void sample_rank(Look& look, const Sighting& sighting, Followed& followed);
  void sample_regions(const Sighting& sighting, Followed& followed);
  void add_to(Snapshot& snapshot);
  void note_gap(std::string_view source, std::string cause);

  SegmentInbox inbox_;
  std::int64_t start_monotonic_us_;
  std::vector<GapRecord>& gaps_;
  TickRate tick_rate_;
  double ns_per_tick_ = 1;
  SegmentMoment now_;
  std::unordered_map<const HandedSegment*, Followed> followed_;
  Cohorts<MpiTotals> launches_;
  Cohorts<RegionTotals> annotated_;
  Iterations iterations_;
  Reading mpi_us_;
  Reading rank_us_;
};

}  // namespace jobcard
