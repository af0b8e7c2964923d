#include "views/acct.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analysis/amounts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "model/time_text.hpp"
#include "views/tree_writer.hpp"

namespace jobcard {
namespace {

constexpr const char* unmeasured = "---";
constexpr std::size_t name_columns = 32;
constexpr std::size_t rows_per_write = 512;

std::string fixed(Figure value, int decimals, std::string_view unit = "") {
  return value ? formatted("{:.{}f}{}", *value, decimals, unit) : unmeasured;
}

/// Three decimals would show a quick iteration as none.
std::string brief_seconds(Figure seconds) {
  return fixed(seconds, seconds > Figure(0)
                            ? std::clamp(2 - static_cast<int>(std::floor(std::log10(*seconds))), 3, 9)
                            : 3);
}

std::string joined(std::initializer_list<std::string> cells) {
  const bool is_known = std::ranges::any_of(cells, [](const auto& cell) { return cell != unmeasured; });
  return is_known ? formatted("{}", fmt::join(cells.begin(), cells.end(), "/")) : unmeasured;
}

std::string word(const std::string& text) {
  return text.empty() ? unmeasured : printable(text, name_columns);
}
std::string policy_of(const AcctRow& row) { return row.has_probe ? "MO" : "NP"; }
Figure io_mib_per_s(const AcctRow& row) { return ratio(row.io_bytes_per_s, mebibyte); }

struct Cell {
  std::string_view heading;  ///< After '<' if the column is left-aligned.
  std::string text;
};

std::vector<Cell> cells_of(const AcctJob& job, const AcctRow& row, AcctRows rows) {
  const MeterSummary& meters = row.meters;
  const Cell id{"<JOB-STEP", printable(row.step.empty() ? job.id : job.id + "-" + row.step)};
  const Cell node{"<NODE ID", word(row.node)};
  const Cell power{"POWER(W)", fixed(meters.node_power_w, 2)};
  const Cell cpi{"CPI", fixed(meters.cycles_per_instruction, 2)};
  const Cell efficiency{"GFLOPS/W", fixed(meters.gflops_per_w, 4)};
  const Cell mpi{"MPI%", fixed(row.mpi_percent, 1)};
  const Cell gpu_clock{"G-FREQ", fixed(meters.gpu_clock_ghz, 2)};
  const Cell gpu_use{"G-UTIL(G/MEM)", joined({fixed(meters.gpu_percent, 0, "%"),
                                              fixed(meters.gpu_memory_activity_percent, 0, "%")})};
  const std::string clock = fixed(meters.clock_ghz, 2);
  const std::string base_clock = fixed(meters.base_clock_ghz, 2);
  const std::string uncore_clock = fixed(meters.uncore_clock_ghz, 2);
  const std::string bandwidth = fixed(meters.memory_gb_per_s, 2);
  const std::string io = fixed(io_mib_per_s(row), 1);
  const std::string gpu_power = joined({fixed(meters.all_gpu_power_w, 2), fixed(meters.used_gpu_power_w, 2)});
  if (rows == AcctRows::loops) {
    return {id,
            node,
            {"<DATE", row.start_unix_us ? format_time(*row.start_unix_us, "%Y-%m-%dT%H:%M:%S") : unmeasured},
            power,
            {"GBS/TPI", joined({bandwidth, fixed(meters.memory_bytes_per_instruction, 2)})},
            cpi,
            efficiency,
            {"TIME(s)", brief_seconds(meters.iteration_s)},
            {"AVG_F/F", joined({clock, base_clock})},
            {"IMC_F", uncore_clock},
            {"IO(MBS)", io},
            mpi,
            {"G-POWER(T/U)", gpu_power},
            gpu_clock,
            gpu_use};
  }
  return {id,
          {"<USER", word(job.user)},
          {"<APPLICATION", word(row.application)},
          {"<POLICY", policy_of(row)},
          rows == AcctRows::nodes ? node : Cell{"NODES", fixed(as_figure(row.nodes), 0)},
          {"AVG/DEF/IMC(GHz)", joined({clock, base_clock, uncore_clock})},
          {"TIME(s)", fixed(row.elapsed_s, 2)},
          power,
          {"GBS", bandwidth},
          cpi,
          {"ENERGY(J)", fixed(row.energy.joules, 0)},
          efficiency,
          {"IO(MBs)", io},
          mpi,
          {"G-POW (T/U)", gpu_power},
          gpu_clock,
          gpu_use,
          {"<ENERGY-OF", row.energy.joules
                             ? (row.energy.is_estimate ? "estimated part of " : "") + row.energy.scope
                             : unmeasured}};
}

std::string csv_line(TreeWriter::Shape shape, const AcctJob& job, const AcctRow& row, AcctRows rows) {
  TreeWriter out(shape);
  out.put("job", job.id);
  out.put("step", row.step);
  out.put("user", job.user);
  rows == AcctRows::steps ? out.put("nodes", row.nodes) : out.put("node", row.node);
  out.put("start", row.start_unix_us ? format_time(*row.start_unix_us, "%Y-%m-%dT%H:%M:%SZ", true) : "");
  out.put("elapsed_s", row.elapsed_s);
  if (rows != AcctRows::loops) {
    out.put("application", row.application);
    out.put("policy", policy_of(row));
    out.put("energy_joules", row.energy.joules);
    out.put("energy_source", row.energy.source);
    out.put("energy_scope", row.energy.scope);
    out.put_flag("energy_is_estimate", row.energy.is_estimate);
  }
  out.put("io_mib_per_s", io_mib_per_s(row));
  out.put("mpi_percent", row.mpi_percent);
  for (const auto& [key, figure] : acct_meter_figures) out.put(key, row.meters.*figure);
  return out.finish();
}

}  // namespace

AcctView::AcctView(AcctRows rows, bool as_csv, std::function<void(std::string_view)> write)
    : rows_(rows), as_csv_(as_csv), write_(std::move(write)) {
  if (as_csv_) {
    text_ = csv_line(TreeWriter::Shape::csv_header, {}, {}, rows_);
    return;
  }
  std::vector<std::string>& headings = waiting_.emplace_back();
  for (const Cell& cell : cells_of({}, {}, rows_)) {
    is_left_aligned_.push_back(cell.heading.starts_with('<'));
    headings.emplace_back(cell.heading.substr(is_left_aligned_.back() ? 1 : 0));
  }
  widths_.resize(headings.size());
}

void AcctView::add(const AcctJob& job, const AcctRow& row) {
  if (as_csv_) {
    text_ += csv_line(TreeWriter::Shape::csv_row, job, row, rows_);
  } else {
    std::vector<std::string>& cells = waiting_.emplace_back();
    for (Cell& cell : cells_of(job, row, rows_)) cells.push_back(std::move(cell.text));
  }
  if (++count_ % rows_per_write == 0) flush();
}

void AcctView::finish() {
  if (count_ == 0 && !as_csv_) return write_("No jobs.\n");
  flush();
}

void AcctView::flush() {
  for (const auto& cells : waiting_) {
    for (std::size_t column = 0; column < cells.size(); ++column)
      widths_[column] = std::max(widths_[column], columns_of(cells[column]));
  }
  for (const auto& cells : waiting_) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::string padding(widths_[column] - columns_of(cells[column]), ' ');
      text_ += (is_left_aligned_[column] ? cells[column] + padding : padding + cells[column]) + " ";
    }
    text_.erase(text_.find_last_not_of(' ') + 1).push_back('\n');
  }
  write_(text_);
  text_.clear();
  waiting_.clear();
}

}  // namespace jobcard
