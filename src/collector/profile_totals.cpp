#include "collector/profile_totals.hpp"

#include <algorithm>
#include <tuple>

#include "recording/table.hpp"
#include "segments/region_tree.hpp"

namespace jobcard {

void MpiTotals::add(const RankRecord& rank, const MpiCounts& counts, const MpiSegment& segment) {
  ranks_.push_back(rank);
  for (std::size_t function = 0; function < functions_.size(); ++function)
    functions_[function].add(counts.functions[function]);
  const std::span peers = peers_of(segment);
  lacks_pairs_ = lacks_pairs_ || peers.size() == segment.peers.size();
  for (const MpiPeer& peer : peers) {
    if (peer.messages.get() > 0)
      pairs_.push_back({rank.rank.value_or(0), within_reason(peer.world_rank),
                        within_reason(peer.messages.get()), within_reason(peer.bytes.get())});
  }
  if (pairs_.size() > 2 * most_pairs_per_cohort) keep_heaviest_pairs();
}

void MpiTotals::add(const MpiTotals& other) {
  std::map<Reading, RankRecord> by_rank;
  ranks_.insert(ranks_.end(), other.ranks_.begin(), other.ranks_.end());
  for (const RankRecord& rank : ranks_) {
    const auto [entry, is_new] = by_rank.emplace(rank.rank, rank);
    if (is_new) continue;
    add_known(entry->second.span_us, rank.span_us);
    add_known(entry->second.mpi_us, rank.mpi_us);
    entry->second.time_us = rank.time_us;
  }
  ranks_.clear();
  for (auto& [number, rank] : by_rank) ranks_.push_back(std::move(rank));
  for (std::size_t function = 0; function < functions_.size(); ++function)
    functions_[function].add(other.functions_[function]);
  pairs_.insert(pairs_.end(), other.pairs_.begin(), other.pairs_.end());
  lacks_pairs_ = lacks_pairs_ || other.lacks_pairs_;
  keep_heaviest_pairs();
}

void MpiTotals::keep_heaviest_pairs() {
  const auto by_ranks = [](const Pair& left, const Pair& right) {
    return std::tie(left.sender, left.receiver) < std::tie(right.sender, right.receiver);
  };
  std::ranges::sort(pairs_, by_ranks);
  std::vector<Pair> distinct;
  for (const Pair& pair : pairs_) {
    if (distinct.empty() || by_ranks(distinct.back(), pair))
      distinct.push_back({pair.sender, pair.receiver, 0, 0});
    distinct.back().messages = within_reason(distinct.back().messages + pair.messages);
    distinct.back().bytes = within_reason(distinct.back().bytes + pair.bytes);
  }
  pairs_ = std::move(distinct);
  if (pairs_.size() <= most_pairs_per_cohort) return;
  std::nth_element(pairs_.begin(), pairs_.begin() + most_pairs_per_cohort, pairs_.end(),
                   [](const Pair& left, const Pair& right) { return left.bytes > right.bytes; });
  pairs_.resize(most_pairs_per_cohort);
  std::ranges::sort(pairs_, by_ranks);
  lacks_pairs_ = true;
}

bool MpiTotals::write_to(Snapshot& snapshot, const CohortSpan& cohort) {
  for (const RankRecord& rank : ranks_) snapshot.ranks.emplace_back(rank).step = cohort.key.step;
  for (std::size_t function = 0; function < functions_.size(); ++function) {
    const FunctionCounts& counts = functions_[function];
    if (counts.calls == 0) continue;
    FunctionRecord& row = snapshot.functions.emplace_back();
    cohort.label(row);
    row.name = mpi_functions[function].name.data();
    row.calls = counts.calls;
    row.total_us = counts.time_ns / 1000;
    if (counts.bytes > 0) row.bytes = counts.bytes;
    if (counts.sampled) row.sampled = 1;
  }
  keep_heaviest_pairs();
  for (const Pair& pair : pairs_)
    cohort.label(snapshot.traffic.emplace_back(
        TrafficRecord{{}, {}, {}, pair.sender, pair.receiver, pair.messages, pair.bytes}));
  return !lacks_pairs_;
}

void RegionTotals::add(const Sighting& sighting) {
  std::vector<std::optional<RegionTable::Path>> paths;
  for (const RegionTotal& region :
       read_region_totals(sighting.handed.segment.bytes(), sighting.until_ticks())) {
    const auto parent =
        region.parent < 0 ? RegionTable::top : paths.at(static_cast<std::size_t>(region.parent));
    const std::int64_t time_us = sighting.clock.length_ns(region.inclusive_ticks) / 1000;
    const RegionRecord row{{},
                           {},
                           {},
                           {},
                           region.name.substr(0, longest_text_bytes),
                           1,
                           within_reason(region.calls),
                           time_us,
                           time_us,
                           time_us};
    paths.push_back(parent ? table_.add(*parent, row) : std::nullopt);
  }
}

void RegionTotals::add(const RegionTotals& other) {
  table_.add(other.table_.rows());
  lacks_paths_ = lacks_paths_ || other.lacks_paths_ || other.table_.overflowed();
}

bool RegionTotals::write_to(Snapshot& snapshot, const CohortSpan& cohort) const {
  for (RegionRecord& row : table_.rows()) cohort.label(snapshot.regions.emplace_back(std::move(row)));
  return !lacks_paths_ && !table_.overflowed();
}

}  // namespace jobcard
