
#include <algorithm>
#include <numeric>

#include "analysis/amounts.hpp"
#include "analysis/nodes.hpp"
#include "charts/parts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard {
namespace {

using Cell = Table::Cell;
using Cells = std::vector<Cell>;

Cell text(std::string_view value) { return {printable(value, 200)}; }
Cell number(Reading value) { return {value ? std::to_string(*value) : "-", as_figure(value)}; }
Cell count(Reading value) { return {format_count(as_figure(value)), as_figure(value)}; }
Cell bytes(Reading value) { return {format_bytes(as_figure(value)), as_figure(value)}; }
Cell duration(Figure seconds) { return {format_brief(seconds), seconds}; }
Cell percent(Figure value) { return {format_percent(value), value}; }
Cell whole(Figure value) { return {value ? formatted("{:.0f}", *value) : "-", value}; }

enum class Kept : std::uint8_t { highest, extremes };

/// Of too many items it keeps those with the highest `weight`, or half from each end, in their order.
template <class Item>
void fill(Table& table, std::size_t most_rows, const std::vector<Item>& items, Kept kept, std::string_view by,
          const auto& weight, const auto& cells) {
  std::vector<std::size_t> positions(items.size());
  std::ranges::iota(positions, 0);
  if (items.size() > most_rows) {
    std::stable_sort(positions.begin(), positions.end(), [&](std::size_t left, std::size_t right) {
      return weight(items[left]) > weight(items[right]);
    });
    const auto rows = static_cast<std::ptrdiff_t>(most_rows);
    const std::ptrdiff_t low = kept == Kept::extremes ? rows / 2 : 0;
    positions.erase(positions.begin() + rows - low, positions.end() - low);
    std::ranges::sort(positions);
    table.caption +=
        formatted("{}The {} of {} with the {} {}; --format json has all.", table.caption.empty() ? "" : " ",
                  most_rows, items.size(), kept == Kept::extremes ? "least and the most" : "most", by);
  }
  for (const std::size_t at : positions) {
    table.rows.push_back({cells(items[at])});
    if constexpr (requires { items[at].depth; }) table.rows.back().depth = items[at].depth;
  }
}

Table members_table(const char* id, const char* title, const char* heading,
                    const std::vector<JobSummary::Member>& members, std::size_t most_rows) {
  Table table{
      id,
      title,
      {{heading, false}, {"Name", false}, {"State", false}, {"Time"}, {"CPUs"}, {"CPU busy"}, {"Memory"}}};
  fill(
      table, most_rows, members, Kept::extremes, "time", [](const auto& member) { return member.elapsed_s; },
      [](const auto& member) {
        return Cells{text(member.id),
                     text(member.name),
                     text(member.state),
                     {format_duration(member.elapsed_s), member.elapsed_s},
                     number(member.cpus),
                     percent(member.efficiency.cpu_percent),
                     bytes(member.memory_peak_bytes)};
      });
  return table;
}

Table nodes_table(const JobSummary& summary, std::size_t most_rows) {
  Table table{
      "nodes",
      "Nodes",
      {{"Node", false}, {"CPUs"}, {"CPU time"}, {"CPU busy"}, {"Memory"}, {"In MPI"}, {"Read"}, {"Written"}}};
  if (summary.nodes.size() < 2) return table;
  fill(
      table, most_rows, summary.nodes, Kept::extremes, "CPU time",
      [](const Snapshot& node) { return node.job.cpu_us; },
      [](const Snapshot& node) {
        const JobRecord& job = node.job;
        return Cells{text(node.run.node),
                     number(node.run.requested_cpus),
                     duration(as_seconds(job.cpu_us)),
                     percent(busy_percent(node)),
                     bytes(job.memory_peak_bytes),
                     percent(percent_of(as_figure(job.mpi_us), as_figure(job.rank_us))),
                     bytes(job.read_bytes),
                     bytes(job.written_bytes)};
      });
  return table;
}

Table gpus_table(const HardwareSummary& hardware, std::size_t most_rows) {
  Table table{"gpus",
              "GPUs",
              {{"GPU"},
               {"Busy, mean"},
               {"Busy, max"},
               {"Memory, mean"},
               {"Memory, max"},
               {"°C, mean"},
               {"°C, max"},
               {"W, mean"},
               {"W, max"}}};
  fill(
      table, most_rows, hardware.gpus_by_index, Kept::extremes, "use",
      [](const auto& gpu) { return gpu.utilization_percent.mean; },
      [](const auto& gpu) {
        return Cells{number(gpu.index),
                     percent(gpu.utilization_percent.mean),
                     percent(gpu.utilization_percent.maximum),
                     percent(gpu.memory_percent.mean),
                     percent(gpu.memory_percent.maximum),
                     whole(gpu.temperature_c.mean),
                     whole(gpu.temperature_c.maximum),
                     whole(gpu.power_w.mean),
                     whole(gpu.power_w.maximum)};
      });
  if (hardware.gpus.size() > hardware.gpus_by_index.size()) table.caption = "Each index over all nodes.";
  return table;
}

Table regions_table(const std::vector<RegionSummary>& regions, std::size_t most_rows) {
  Table table{"regions",
              "Regions",
              {{"Region", false}, {"Calls"}, {"Least"}, {"Mean"}, {"Most"}, {"Share"}, {"Self"}},
              {},
              "Inclusive time per process. Self is the share without the regions inside.",
              true};
  // A region has at least the share of any inside it, so what is kept is a tree.
  fill(
      table, most_rows, regions, Kept::highest, "time", [](const auto& region) { return region.percent; },
      [](const auto& region) {
        return Cells{text(region.name),          count(region.calls),     duration(region.least_s),
                     duration(region.mean_s),    duration(region.most_s), percent(region.percent),
                     percent(region.own_percent)};
      });
  return table;
}

Table functions_table(const MpiSummary& mpi, std::size_t most_rows) {
  Table table{"functions",
              "MPI functions",
              {{"Function", false}, {"Calls"}, {"Time"}, {"Share"}, {"Each"}, {"Data"}},
              {},
              "Over all ranks."};
  fill(
      table, most_rows, mpi.functions, Kept::highest, "time",
      [](const auto& function) { return function.total_s; },
      [](const auto& function) {
        return Cells{text(function.name),
                     count(function.calls),
                     duration(function.total_s),
                     percent(function.percent),
                     duration(ratio(function.total_s, as_figure(function.calls))),
                     bytes(function.bytes)};
      });
  return table;
}

Table ranks_table(const MpiSummary& mpi, std::size_t most_rows) {
  Table table{"ranks",
              "MPI ranks",
              {{"Rank"}, {"Node", false}, {"Elapsed"}, {"In MPI"}, {"Share"}, {"Still in", false}}};
  fill(
      table, most_rows, mpi.ranks, Kept::extremes, "time in MPI",
      [](const auto& rank) { return rank.percent; },
      [](const auto& rank) {
        return Cells{number(rank.rank),    text(rank.node),       duration(rank.elapsed_s),
                     duration(rank.mpi_s), percent(rank.percent), text(rank.call)};
      });
  return table;
}

template <class Record>
std::vector<std::pair<const Snapshot*, const Record*>> of_all_nodes(const JobSummary& summary,
                                                                    std::vector<Record> Snapshot::* list) {
  std::vector<std::pair<const Snapshot*, const Record*>> items;
  for (const Snapshot& node : summary.nodes) {
    for (const Record& record : node.*list) items.emplace_back(&node, &record);
  }
  return items;
}

Table processes_table(const JobSummary& summary, std::size_t most_rows) {
  Table table{"processes",
              "Processes",
              {{"Program", false},
               {"Node", false},
               {"PID"},
               {"Rank"},
               {"CPU time"},
               {"Memory"},
               {"Read"},
               {"Written"}}};
  fill(
      table, most_rows, of_all_nodes(summary, &Snapshot::processes), Kept::highest, "CPU time",
      [](const auto& item) { return item.second->cpu_us; },
      [](const auto& item) {
        const ProcessRecord& process = *item.second;
        return Cells{
            text(process.name),        text(item.first->run.node),           number(process.pid),
            number(process.rank),      duration(as_seconds(process.cpu_us)), bytes(process.memory_peak_bytes),
            bytes(process.read_bytes), bytes(process.written_bytes)};
      });
  return table;
}

Table threads_table(const JobSummary& summary, std::size_t most_rows) {
  Table table{"threads",
              "Threads",
              {{"Thread", false},
               {"Node", false},
               {"TID"},
               {"Role", false},
               {"CPU time"},
               {"Waited"},
               {"OpenMP work"},
               {"Allowed CPUs", false}}};
  fill(
      table, most_rows, of_all_nodes(summary, &Snapshot::threads), Kept::highest, "CPU time",
      [](const auto& item) { return item.second->cpu_us; },
      [](const auto& item) {
        const ThreadRecord& thread = *item.second;
        return Cells{text(thread.name),
                     text(item.first->run.node),
                     number(thread.tid),
                     text(thread.role),
                     duration(as_seconds(thread.cpu_us)),
                     duration(as_seconds(thread.wait_us)),
                     duration(as_seconds(thread.openmp_work_us)),
                     text(thread.cpus_allowed)};
      });
  return table;
}

void drop_empty_columns(Table& table) {
  for (std::size_t column = table.columns.size(); column-- > 1;) {
    const auto is_empty = [&](const Table::Row& row) {
      return row.cells[column].text.empty() || row.cells[column].text == "-";
    };
    if (!std::ranges::all_of(table.rows, is_empty)) continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (Table::Row& row : table.rows) row.cells.erase(row.cells.begin() + offset);
  }
}

}  // namespace

std::vector<Table> make_tables(const JobSummary& summary, std::size_t most_rows) {
  std::vector<Table> tables{
      members_table("members", "Jobs", "Job",
                    summary.family ? summary.family->members : std::vector<JobSummary::Member>(), most_rows),
      regions_table(summary.regions, std::max<std::size_t>(most_rows, 60)),
      gpus_table(summary.hardware, most_rows),
      members_table("steps", "Steps", "Step", summary.steps, most_rows),
      members_table("marks", "Marks", "Mark", summary.marks, most_rows),
      members_table("attempts", "Attempts", "Attempt", summary.attempts, most_rows),
      nodes_table(summary, most_rows),
      functions_table(summary.mpi, most_rows),
      ranks_table(summary.mpi, most_rows),
      processes_table(summary, most_rows),
      threads_table(summary, most_rows)};
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  for (Table& table : tables) drop_empty_columns(table);
  return tables;
}

}  // namespace jobcard
