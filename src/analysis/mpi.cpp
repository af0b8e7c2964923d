#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "analysis/profile.hpp"

namespace jobcard {
namespace {

using PlacedRank = std::pair<const RankRecord*, const Snapshot*>;

std::vector<PlacedRank> ranks_by_start(const std::vector<Snapshot>& nodes) {
  std::vector<PlacedRank> ranks;
  for (const Snapshot& node : nodes) {
    for (const RankRecord& rank : node.ranks) ranks.emplace_back(&rank, &node);
  }
  std::ranges::stable_sort(ranks, [](const PlacedRank& left, const PlacedRank& right) {
    return left.first->start_us < right.first->start_us;
  });
  return ranks;
}

/// A launch's number is of use if all its ranks have it. Otherwise the nth rank 3 of a step and size is taken
/// to have run with the nth rank 4.
std::vector<std::vector<const RankRecord*>> split_into_launches(const std::vector<PlacedRank>& ranks) {
  std::map<Reading, std::int64_t> ranks_with_number;
  for (const auto& [rank, node] : ranks) ++ranks_with_number[rank->launch];
  using Kind = std::tuple<std::string_view, Reading, Reading>;
  std::map<std::pair<Kind, Reading>, int> appearances;
  std::map<std::pair<Kind, int>, std::size_t> positions;
  std::vector<std::vector<const RankRecord*>> launches;
  for (const auto& [rank, node] : ranks) {
    // mpirun starts its own node's ranks in the script's step, and the others in a new one.
    const bool is_numbered = rank->launch > Reading(0) && ranks_with_number[rank->launch] >= rank->size;
    const Kind kind = is_numbered ? Kind{"", rank->size, rank->launch} : Kind{rank->step, rank->size, 0};
    const int number = appearances[{kind, rank->rank}]++;
    const std::size_t position = positions.try_emplace({kind, number}, launches.size()).first->second;
    if (position == launches.size()) launches.emplace_back();
    launches[position].push_back(rank);
  }
  return launches;
}

/// POP's figures, with each launch weighted by its ranks' time.
void take_efficiencies(MpiSummary& mpi, const std::vector<PlacedRank>& ranks, bool running) {
  double useful_us = 0;
  double if_all_were_busiest_us = 0;
  double whole_us = 0;
  for (const auto& launch : split_into_launches(ranks)) {
    ++mpi.launches;
    double length_us = 0;
    for (const RankRecord* rank : launch)
      length_us = std::max(length_us, as_figure(rank->span_us).value_or(0));
    double busiest_us = 0;
    for (const RankRecord* rank : launch) {
      const double span_us = as_figure(rank->span_us).value_or(0);
      const double outside_us = std::max(span_us - as_figure(rank->mpi_us).value_or(0), 0.0);
      const double own_us = running && span_us > 0 ? outside_us * length_us / span_us : outside_us;
      useful_us += own_us;
      busiest_us = std::max(busiest_us, own_us);
    }
    if_all_were_busiest_us += busiest_us * static_cast<double>(launch.size());
    whole_us += length_us * static_cast<double>(launch.size());
  }
  mpi.load_balance = ratio(useful_us, if_all_were_busiest_us);
  mpi.communication_efficiency = ratio(if_all_were_busiest_us, whole_us);
  mpi.parallel_efficiency = ratio(useful_us, whole_us);
}

std::vector<MpiSummary::Rank> add_up_ranks(const std::vector<PlacedRank>& ranks) {
  std::map<std::int64_t, MpiSummary::Rank> by_number;
  for (const auto& [record, node] : ranks) {
    MpiSummary::Rank& rank = by_number[record->rank.value_or(0)];
    rank.rank = record->rank.value_or(0);
    rank.node = node->run.node;
    add_known(rank.elapsed_s, as_seconds(record->span_us));
    add_known(rank.mpi_s, as_seconds(record->mpi_us));
    rank.percent = percent_of(rank.mpi_s, rank.elapsed_s);
    rank.call = record->call;
    rank.call_s = as_seconds(record->call_us);
  }
  std::vector<MpiSummary::Rank> rows;
  rows.reserve(by_number.size());
  for (auto& [number, rank] : by_number) rows.push_back(std::move(rank));
  return rows;
}

std::vector<MpiSummary::Function> add_up_functions(const std::vector<Snapshot>& nodes, Figure all_ranks_s) {
  std::map<std::string_view, MpiSummary::Function> by_name;
  for (const Snapshot& node : nodes) {
    for (const FunctionRecord& record : node.functions) {
      MpiSummary::Function& function =
          by_name.try_emplace(record.name, MpiSummary::Function{record.name}).first->second;
      add_known(function.calls, record.calls);
      add_known(function.total_s, as_seconds(record.total_us));
      add_known(function.bytes, record.bytes);
      function.sampled = function.sampled || record.sampled;
    }
  }
  std::vector<MpiSummary::Function> rows;
  for (auto& [name, function] : by_name) {
    if (!name.starts_with("MPI_Init") && name != "MPI_Finalize")
      function.percent = percent_of(function.total_s, all_ranks_s);
    rows.push_back(std::move(function));
  }
  std::ranges::stable_sort(rows, [](const auto& left, const auto& right) {
    return std::pair(left.percent, left.total_s) > std::pair(right.percent, right.total_s);
  });
  return rows;
}

std::vector<MpiSummary::Traffic> add_up_traffic(const std::vector<Snapshot>& nodes) {
  std::vector<const TrafficRecord*> records;
  for (const Snapshot& node : nodes) {
    for (const TrafficRecord& record : node.traffic) records.push_back(&record);
  }
  const auto by_ranks = [](const auto* left, const auto* right) {
    return std::tie(left->sender, left->receiver) < std::tie(right->sender, right->receiver);
  };
  if (!std::ranges::is_sorted(records, by_ranks)) std::ranges::sort(records, by_ranks);
  std::vector<MpiSummary::Traffic> rows;
  for (const TrafficRecord* record : records) {
    if (rows.empty() || by_ranks(&rows.back(), record)) rows.push_back({record->sender, record->receiver});
    add_known(rows.back().messages, record->messages);
    add_known(rows.back().bytes, record->bytes);
  }
  return rows;
}

}  // namespace

MpiSummary summarise_mpi(const std::vector<Snapshot>& nodes, bool running) {
  MpiSummary mpi;
  const std::vector<PlacedRank> ranks = ranks_by_start(nodes);
  Reading mpi_us;
  Reading all_ranks_us;
  for (const auto& [rank, node] : ranks) {
    add_known(mpi_us, rank->mpi_us);
    add_known(all_ranks_us, rank->span_us);
    mpi.world_size = std::max(mpi.world_size, rank->size);
  }
  // A mark has only the totals.
  for (const Snapshot& node : ranks.empty() ? nodes : std::span<const Snapshot>()) {
    add_known(mpi_us, node.job.mpi_us);
    add_known(all_ranks_us, node.job.rank_us);
  }
  mpi.percent = percent_of(as_figure(mpi_us), as_figure(all_ranks_us));
  take_efficiencies(mpi, ranks, running && nodes.size() > 1);
  mpi.ranks = add_up_ranks(ranks);
  mpi.functions = add_up_functions(nodes, as_seconds(all_ranks_us));
  mpi.traffic = add_up_traffic(nodes);
  return mpi;
}

}  // namespace jobcard
