#include "views/live.hpp"

#include <algorithm>

#include "analysis/amounts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "views/card.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_rows = 16;

struct Row {
  Figure weight;
  std::vector<std::string> cells;
};

/// Of many rows, those of least and most weight.
std::string table_of(std::vector<std::string> headings, std::vector<Row> rows) {
  if (rows.empty()) return "";
  const std::size_t others = rows.size() - std::min(rows.size(), most_rows);
  if (others > 0) {
    std::ranges::stable_sort(rows,
                             [](const Row& left, const Row& right) { return left.weight < right.weight; });
    rows.erase(rows.begin() + most_rows / 2, rows.end() - most_rows / 2);
  }
  TextTable table(std::move(headings));
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (others > 0 && at == most_rows / 2) table.add_caption(formatted("{} more lie between these", others));
    table.add_row(std::move(rows[at].cells));
  }
  return "\n" + table.text();
}

std::string or_dash(const std::string& text, std::size_t columns) {
  return text.empty() ? "-" : printable(text, columns);
}

/// The innermost names tell most.
std::string end_of_path(std::string_view path) {
  constexpr std::size_t most_bytes = 36;
  const std::size_t cut =
      path.size() > most_bytes ? path.find('/', path.size() - most_bytes) : std::string_view::npos;
  return or_dash(cut == std::string_view::npos ? std::string(path) : "..." + std::string(path.substr(cut)),
                 most_bytes + 3);
}

/// Large and old jobs write their totals more often than the rest.
std::string age_note(const JobSummary& summary) {
  double lag_s = 0;
  for (const Snapshot& node : summary.nodes) {
    if (!node.run.end_us && node.node.time_us && node.job.time_us)
      lag_s = std::max(lag_s, to_seconds(*node.job.time_us - *node.node.time_us));
  }
  return lag_s > 15 ? "\nGPUs, ranks and regions are as of " + format_duration(lag_s) + " ago.\n" : "";
}

}  // namespace

Figure LiveView::lately(const std::string& key, Figure part, Figure whole) {
  if (!part || !whole) return std::nullopt;
  Share& share = shares_[key];
  if (*whole < share.whole) share = {};
  if (*whole > share.whole)
    share = {*part, *whole, std::clamp(100 * (*part - share.part) / (*whole - share.whole), 0.0, 100.0)};
  return share.percent;
}

std::string LiveView::nodes_table(const JobSummary& summary) {
  std::vector<Row> rows;
  for (const Snapshot& node : summary.nodes) {
    const JobRecord& job = node.job;
    const Figure busy = ratio(as_figure(job.busy_millicpus), 1000);
    rows.push_back(
        {busy,
         {printable(node.run.node, 24), busy ? formatted("{:.1f}", *busy) : "-",
          format_bytes(as_figure(job.memory_bytes)),
          format_percent(lately("node " + node.run.node, as_figure(job.mpi_us), as_figure(job.rank_us))),
          job.stalled_us >= Reading(5 * second_us)
              ? "no progress for " + format_duration(as_seconds(job.stalled_us))
              : ""}});
  }
  return table_of({"<NODE", "BUSY CPUS", "MEMORY", "IN MPI", "<"}, std::move(rows));
}

std::string LiveView::gpus_table(const JobSummary& summary) {
  std::vector<Row> rows;
  for (const auto& [node, gpu] : summary.hardware.gpus) {
    const Figure span_s = as_seconds(gpu.mean.span_us);
    const Figure busy_s = product(ratio(as_figure(gpu.mean.utilization_millipercent), 1e5), span_s);
    const Figure percent = lately("gpu " + node + gpu.mean.id, busy_s, span_s);
    const Figure power_w = ratio(as_figure(gpu.mean.power_mw), 1000);
    rows.push_back({percent,
                    {format_number(as_figure(gpu.mean.index)), printable(node, 24), bar(percent, style_),
                     format_percent(percent), format_percent(memory_percent_of(gpu).maximum),
                     power_w ? formatted("{:.0f} W", *power_w) : "-"}});
  }
  return table_of({"GPU", "<NODE", "<BUSY", "", "PEAK MEMORY", "<MEAN POWER"}, std::move(rows));
}

std::string LiveView::ranks_table(const JobSummary& summary) {
  std::vector<Row> rows;
  for (const Snapshot& node : summary.nodes) {
    std::map<Reading, const RankRecord*> ranks;
    for (const RankRecord& rank : node.ranks) ranks[rank.pid] = &rank;
    for (const ProcessRecord& process : node.processes) {
      const RankRecord* const rank = ranks[process.pid];
      if (process.time_us < node.node.time_us || (rank == nullptr && process.region.empty())) continue;
      const Figure percent = rank != nullptr ? lately(formatted("rank {}", process.serial.value_or(0)),
                                                      as_figure(rank->mpi_us), as_figure(rank->span_us))
                                             : std::nullopt;
      rows.push_back({percent,
                      {rank != nullptr ? format_number(as_figure(rank->rank)) : printable(process.name, 15),
                       printable(node.run.node, 16), format_percent(percent),
                       or_dash(rank != nullptr ? rank->call : "", 24), end_of_path(process.region)}});
    }
  }
  return table_of({"RANK", "<NODE", "IN MPI", "<CALL", "<REGION"}, std::move(rows));
}

std::string LiveView::text(const JobSummary& summary, const Diagnosis& diagnosis) {
  std::string text = card_top_text(summary, style_);
  for (const Finding& finding : diagnosis.findings)
    text += (&finding == diagnosis.findings.data() ? "\n" : "") +
            wrapped("  ! ", std::string(finding.id) + ": " + printable(finding.evidence));
  if (summary.nodes.empty()) {
    return text + (summary.family || !summary.job.elapsed_s
                       ? ""
                       : "\n" + wrapped("",
                                        "The job is not being recorded. 'jobcard submit' or 'jobcard start' "
                                        "would show its nodes and ranks."));
  }
  return text + nodes_table(summary) + gpus_table(summary) + ranks_table(summary) + age_note(summary);
}

}  // namespace jobcard
