#include "views/comparison.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "analysis/amounts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "views/tree_writer.hpp"

namespace jobcard {
namespace {

using Column = Comparison::Column;
using Verdict = Comparison::Verdict;

constexpr std::size_t jobs_side_by_side = 4;
constexpr std::size_t most_changes = 5;

std::string times(Figure factor) { return factor ? formatted("{:.2f}x", *factor) : "-"; }

std::string hours(Figure amount) {
  if (!amount) return "-";
  return *amount >= 100 ? format_count(amount) : formatted("{:.3g}", std::round(*amount * 1e4) / 1e4);
}

/// Runs' ids are long and begin alike, so columns have numbers.
std::string label(std::size_t index) { return formatted("#{}", index + 1); }

struct Row {
  std::string name;
  std::vector<std::string> cells;
};

std::string side_by_side(const std::vector<Row>& rows, std::size_t jobs) {
  std::string text;
  for (std::size_t first = 0; first < jobs; first += jobs_side_by_side) {
    const std::size_t end = std::min(first + jobs_side_by_side, jobs);
    std::vector<std::string> headings{"<"};
    for (std::size_t index = first; index < end; ++index) headings.push_back(label(index));
    headings.emplace_back("<");
    TextTable table(std::move(headings));
    for (const Row& row : rows) {
      std::vector<std::string> cells{row.name};
      for (std::size_t index = first; index < end; ++index) cells.push_back(row.cells[index]);
      cells.emplace_back();
      table.add_row(std::move(cells));
    }
    text += (first > 0 ? "\n" : "") + table.text();
  }
  return text;
}

std::string figures_table(const Comparison& comparison) {
  std::vector<Row> rows;
  const auto add = [&](std::string name, const auto& cell) {
    Row row{std::move(name), {}};
    for (const Column& column : comparison.columns) row.cells.push_back(cell(column));
    if (std::count(row.cells.begin(), row.cells.end(), "-") < std::ssize(row.cells))
      rows.push_back(std::move(row));
  };
  const auto if_any = [](Figure amount) { return amount > 0.0 ? amount : std::nullopt; };
  add("Nodes", [](const Column& of) { return format_count(as_figure(of.job->job.nodes)); });
  add("CPUs", [](const Column& of) { return format_number(as_figure(of.cpus)); });
  add("GPUs", [&](const Column& of) { return format_number(if_any(as_figure(of.gpus))); });
  if (!list_contains("CPUs,GPUs", comparison.resource)) {
    add(comparison.resource == "threads" ? "Threads" : "CPUs available",
        [](const Column& of) { return format_number(of.resources); });
  }
  add("Elapsed", [](const Column& of) { return format_duration(of.job->job.elapsed_s); });
  add("Speed-up", [](const Column& of) { return times(of.speedup); });
  add("Parallel efficiency", [](const Column& of) { return format_percent(of.parallel_efficiency_percent); });
  add("Core-hours", [](const Column& of) { return hours(of.core_hours); });
  add("GPU-hours", [&](const Column& of) { return hours(if_any(of.gpu_hours)); });
  add("Energy",
      [](const Column& of) { return of.job->energy.joules ? format_energy(*of.job->energy.joules) : "-"; });
  add("CPU busy", [](const Column& of) { return format_percent(of.job->efficiency.cpu_percent); });
  add("In MPI", [](const Column& of) { return format_percent(of.job->mpi.percent); });
  return side_by_side(rows, comparison.columns.size());
}

std::string changes_table(const std::string& title, const std::vector<Comparison::Change>& changes,
                          TextStyle style) {
  if (changes.empty()) return "";
  std::vector<Row> rows;
  for (const Comparison::Change& change : std::span(changes).first(std::min(changes.size(), most_changes))) {
    constexpr std::size_t columns = 32;
    std::string name = printable(formatted("{}", fmt::join(change.path, "/")));
    if (columns_of(name) > columns)
      name = (change.path.size() > 1 ? "~/" : "") + printable(change.path.back(), columns - 2);
    Row& row = rows.emplace_back(Row{std::move(name), {}});
    for (const Figure time_s : change.times_s)
      row.cells.push_back(time_s == 0.0 ? "0" : format_brief(time_s));
  }
  return section(title, ", mean time of a process", style) +
         side_by_side(rows, changes.front().times_s.size());
}

std::string verdict_text(const Comparison& comparison, std::size_t index) {
  const Column& column = comparison.columns[index];
  if (column.verdict == Verdict::none) {
    return column.no_verdict_because.empty()
               ? ""
               : wrapped(label(index) + " ", "has no verdict: " + printable(column.no_verdict_because) + ".");
  }
  const Comparison::Scaling& scaling = *column.scaling;
  const bool is_worth_it = column.verdict == Verdict::worth_it;
  return wrapped(
      label(index) + " ",
      formatted("is {}worth it: {} {} ran {} as fast as {} did in {}, and {} is the least that pays.",
                is_worth_it ? "" : "not ", format_number(column.resources), comparison.resource,
                times(scaling.speedup), format_number(comparison.columns[scaling.against].resources),
                label(scaling.against), times(scaling.needed_speedup)));
}

void put_column(TreeWriter& out, const Comparison& comparison, const Column& column) {
  const JobSummary& job = *column.job;
  out.put("id", job.job.id);
  out.put("name", job.job.name);
  out.put("state", job.job.state);
  out.put("nodes", job.job.nodes);
  out.put("cpus", column.cpus);
  out.put("gpus", column.gpus);
  out.put("resources", column.resources);
  out.put("elapsed_s", job.job.elapsed_s);
  out.put("speedup", column.speedup);
  out.put("parallel_efficiency_percent", column.parallel_efficiency_percent);
  out.put("core_hours", column.core_hours);
  out.put("gpu_hours", column.gpu_hours);
  out.put("energy_joules", job.energy.joules);
  out.put("energy_source", job.energy.source);
  out.put("cpu_percent", job.efficiency.cpu_percent);
  out.put("mpi_percent", job.mpi.percent);
  const std::string verdict = column.verdict == Verdict::worth_it ? "worth it" : "not worth it";
  out.put("verdict", column.verdict == Verdict::none ? "" : verdict);
  out.put("no_verdict_because", column.no_verdict_because);
  out.object("against", [&] {
    const auto& scaling = column.scaling;
    out.put("id", scaling ? comparison.columns[scaling->against].job->job.id : "");
    out.put("resource_ratio", scaling ? Figure(scaling->resource_ratio) : std::nullopt);
    out.put("speedup", scaling ? Figure(scaling->speedup) : std::nullopt);
    out.put("needed_speedup", scaling ? Figure(scaling->needed_speedup) : std::nullopt);
  });
}

void put_times(TreeWriter& out, const Comparison::Change& change) {
  out.list("times_s", [&] {
    for (const Figure time_s : change.times_s) out.put("", time_s);
  });
  out.put("change_s", Figure(change.change_s));
}

}  // namespace

std::string comparison_text(const Comparison& comparison, TextStyle style) {
  std::string text;
  std::string verdicts;
  for (std::size_t index = 0; index < comparison.columns.size(); ++index) {
    const JobSummary::Job& job = comparison.columns[index].job->job;
    text += formatted("{} {}  {}  {}\n", bold(label(index), style), printable(job.id, 36),
                      printable(job.name, 20), printable(job.state, 13));
    verdicts += verdict_text(comparison, index);
  }
  for (const std::string& note : comparison.notes) verdicts += wrapped("", printable(note));
  return text + "\n" + figures_table(comparison) +
         changes_table("Regions that changed most", comparison.regions, style) +
         changes_table("MPI calls that changed most", comparison.mpi_functions, style) + "\n" + verdicts;
}

std::string comparison_json(const Comparison& comparison) {
  TreeWriter out(TreeWriter::Shape::json);
  out.put("schema", Reading(1));
  out.put("baseline", comparison.baseline ? comparison.columns[*comparison.baseline].job->job.id : "");
  out.put("resource", comparison.resource);
  out.rows("jobs", comparison.columns, [&](const Column& column) { put_column(out, comparison, column); });
  out.rows("regions", comparison.regions, [&](const Comparison::Change& change) {
    out.put_texts("path", change.path);
    put_times(out, change);
  });
  out.rows("mpi_functions", comparison.mpi_functions, [&](const Comparison::Change& change) {
    out.put("name", change.path.front());
    put_times(out, change);
  });
  out.put_texts("notes", comparison.notes);
  return out.finish();
}

std::string comparison_csv(const Comparison& comparison) {
  const auto line = [&](TreeWriter::Shape shape, const Column& column) {
    TreeWriter out(shape);
    put_column(out, comparison, column);
    return out.finish();
  };
  std::string text = line(TreeWriter::Shape::csv_header, comparison.columns.front());
  for (const Column& column : comparison.columns) text += line(TreeWriter::Shape::csv_row, column);
  return text;
}

}  // namespace jobcard
