#pragma once
// The sums of a cohort's segments.

#include "collector/cohorts.hpp"
#include "collector/sighting.hpp"
#include "model/region_table.hpp"
#include "model/snapshot.hpp"
#include "sources/mpi_counts.hpp"

namespace jobcard {

inline constexpr std::size_t most_pairs_per_cohort = 16'384;
inline constexpr std::size_t most_paths_per_cohort = 16'384;

class MpiTotals {
 public:
  void add(const RankRecord& rank, const MpiCounts& counts, const MpiSegment& segment);
  void add(const MpiTotals& other);
  /// False if pairs of ranks had to be left out.
  bool write_to(Snapshot& snapshot, const CohortSpan& cohort);

 private:
  struct Pair {
    std::int64_t sender;
    std::int64_t receiver;
    std::int64_t messages;
    std::int64_t bytes;
  };

  void keep_heaviest_pairs();

  std::vector<RankRecord> ranks_;
  CountsByFunction functions_{};
  std::vector<Pair> pairs_;
  bool lacks_pairs_ = false;
};

class RegionTotals {
 public:
  void add(const Sighting& sighting);
  void add(const RegionTotals& other);
  /// False if paths had to be left out.
  bool write_to(Snapshot& snapshot, const CohortSpan& cohort) const;

 private:
  RegionTable table_{most_paths_per_cohort};
  bool lacks_paths_ = false;
};

}  // namespace jobcard
