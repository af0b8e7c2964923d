
#include <algorithm>
#include <span>

#include "analysis/amounts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "views/card.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_rows = 16;

std::string efficiency_lines(const MpiSummary& mpi) {
  const auto line = [](std::string_view name, Figure figure, std::string_view meaning) {
    return formatted("  {:<26}{:>4}  {}\n", name, format_share(figure), meaning);
  };
  return line("Load balance", mpi.load_balance, "mean over most time outside MPI") +
         line("Communication efficiency", mpi.communication_efficiency,
              "the busiest rank's share outside MPI") +
         line("Parallel efficiency", mpi.parallel_efficiency, "their product");
}

std::string left_out(std::size_t count, std::string_view what) {
  return formatted("  {} more {} are in --format json.\n", count, what);
}

std::string function_table(const MpiSummary& mpi) {
  TextTable table({"<FUNCTION", "CALLS", "TIME", "SHARE", "EACH", "<BYTES"});
  bool any_sampled = false;
  for (const MpiSummary::Function& function : mpi.functions) {
    const Figure each_s = ratio(function.total_s, as_figure(function.calls));
    table.add_row({printable(function.name, 30), format_count(as_figure(function.calls)),
                   (function.sampled ? "~" : "") + format_brief(function.total_s),
                   format_percent(function.percent), format_brief(each_s),
                   format_bytes(as_figure(function.bytes))});
    any_sampled = any_sampled || function.sampled;
  }
  return table.text() + (any_sampled ? "  ~: calls that came in bursts were timed by sampling.\n" : "");
}

/// Of many ranks, those that waited least and most.
std::string rank_table(const MpiSummary& mpi, TextStyle style) {
  std::vector<const MpiSummary::Rank*> ranks;
  ranks.reserve(mpi.ranks.size());
  for (const MpiSummary::Rank& rank : mpi.ranks) ranks.push_back(&rank);
  if (ranks.size() > most_rows) {
    std::ranges::stable_sort(
        ranks, [](const auto* left, const auto* right) { return left->percent < right->percent; });
    ranks.erase(ranks.begin() + most_rows / 2, ranks.end() - most_rows / 2);
  }
  TextTable table({"RANK", "<NODE", "ELAPSED", "IN MPI", "SHARE", "<STILL IN"});
  for (const MpiSummary::Rank* rank : ranks) {
    table.add_row(
        {std::to_string(rank->rank), printable(rank->node, 12), format_duration(rank->elapsed_s),
         format_duration(rank->mpi_s), format_percent(rank->percent),
         rank->call.empty() ? "-" : printable(rank->call, 30) + " for " + format_duration(rank->call_s)});
  }
  const std::size_t others = mpi.ranks.size() - ranks.size();
  return section("Ranks", others > 0 ? " (those least and most in MPI)" : "", style) + table.text() +
         (mpi.launches > 1
              ? formatted("  Each row adds up the ranks of that number in {} launches.\n", mpi.launches)
              : "") +
         (others > 0 ? left_out(others, "ranks") : "");
}

std::string traffic_table(const MpiSummary& mpi) {
  std::vector<MpiSummary::Traffic> heaviest(std::min(most_rows, mpi.traffic.size()));
  std::ranges::partial_sort_copy(mpi.traffic, heaviest, [](const auto& left, const auto& right) {
    return std::tie(right.bytes, left.sender, left.receiver) <
           std::tie(left.bytes, right.sender, right.receiver);
  });
  TextTable table({"FROM", "TO", "MESSAGES", "<BYTES"});
  for (const MpiSummary::Traffic& pair : heaviest) {
    table.add_row({std::to_string(pair.sender.value_or(0)), std::to_string(pair.receiver.value_or(0)),
                   format_count(as_figure(pair.messages)), format_bytes(as_figure(pair.bytes))});
  }
  const std::size_t others = mpi.traffic.size() - heaviest.size();
  return table.text() + (others > 0 ? left_out(others, "pairs") : "");
}

}  // namespace

std::string mpi_text(const JobSummary& summary, TextStyle style) {
  const MpiSummary& mpi = summary.mpi;
  if (mpi.ranks.empty() && mpi.percent) return "\nA mark has only the share of time in MPI.\n";
  if (mpi.ranks.empty())
    return "\n" +
           wrapped("",
                   "MPI was not observed. That takes 'jobcard run', 'jobcard submit' or 'jobcard env', and a "
                   "program that is linked dynamically to Open MPI or one of the MPICH family.");
  std::string text = section("MPI", " (from MPI_Init to MPI_Finalize; above 0.8 is good)", style) +
                     efficiency_lines(mpi) +
                     section("Functions", " (over all ranks; SHARE: of their time)", style) +
                     function_table(mpi) + rank_table(mpi, style);
  if (!mpi.traffic.empty())
    text +=
        section("Traffic", " (sends and one-sided writes, without collectives)", style) + traffic_table(mpi);
  return text;
}

}  // namespace jobcard
