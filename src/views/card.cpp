#include "views/card.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/amounts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "views/card_content.hpp"
#include "views/findings.hpp"
#include "views/hardware.hpp"
#include "views/members.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_sparkline_cells = 16;
constexpr std::size_t sparkline_column = page_columns - most_sparkline_cells;

using Sparklines = std::map<OverTime, std::vector<Figure>>;

/// Cells of equal length: the mean of busy CPUs and GPUs and of MPI's share, and the peak of memory in each.
Sparklines resample(const JobSummary& summary) {
  const auto& stretches = summary.timeline;
  if (stretches.size() < 3) return {};
  const double cell_s = std::max(summary.job.elapsed_s.value_or(0), stretches.back().end_s) /
                        static_cast<double>(most_sparkline_cells);
  struct Mean {
    Figure sum;
    double covered_s = 0;

    void add(Figure value, double length_s) {
      add_known(sum, product(value, length_s));
      covered_s += value ? length_s : 0;
    }
  };
  Sparklines lines;
  for (std::size_t cell = 0; cell < most_sparkline_cells; ++cell) {
    const double from_s = static_cast<double>(cell) * cell_s;
    double begin_s = 0;
    Mean cpus;
    Mean mpi;
    Mean gpus;
    Figure memory_bytes;
    for (const JobSummary::Stretch& stretch : stretches) {
      const double overlap_s = std::min(stretch.end_s, from_s + cell_s) - std::max(begin_s, from_s);
      begin_s = stretch.end_s;
      if (overlap_s <= 0) continue;
      memory_bytes = std::max(memory_bytes, as_figure(stretch.memory_peak_bytes));
      cpus.add(stretch.busy_cpus, overlap_s);
      mpi.add(stretch.mpi_percent, overlap_s);
      gpus.add(stretch.gpu_percent, overlap_s);
    }
    lines[OverTime::cpus].push_back(ratio(cpus.sum, cpus.covered_s));
    lines[OverTime::memory].push_back(memory_bytes);
    lines[OverTime::mpi].push_back(ratio(mpi.sum, mpi.covered_s));
    // Rounded, or a steady load on the edge between two heights would flicker.
    const Figure gpu_percent = ratio(gpus.sum, gpus.covered_s);
    lines[OverTime::gpus].push_back(gpu_percent ? Figure(std::round(*gpu_percent)) : std::nullopt);
  }
  return lines;
}

std::string label(std::string_view name) { return formatted("  {:<11}", name); }

std::string meter(Figure percent, TextStyle style) {
  return formatted("{} {:>4}  ", bar(percent, style), format_percent(percent));
}

std::string with_sparkline(std::string line, const std::string& spark) {
  const std::size_t used = columns_of(line);
  if (used < sparkline_column) line += std::string(sparkline_column - used, ' ') + spark;
  return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
}

std::string heading(const JobSummary& summary, TextStyle style) {
  const CardHeading parts = card_heading(summary);
  const std::string dot = style == TextStyle::rich ? " · " : " | ";
  std::string title = parts.job + dot;
  const std::size_t room = page_columns - std::min(columns_of(title + dot + parts.outcome), page_columns - 4);
  if (!parts.name.empty()) title += printable(parts.name, room) + dot;
  return bold(title + parts.outcome, style) + "\n" + (parts.when.empty() ? "" : parts.when + "\n");
}

std::string line_text(const CardLine& line, const Sparklines& sparklines, TextStyle style) {
  if (!line.percent && line.over_time == OverTime::none) return wrapped(label(line.label), line.text);
  const auto values = sparklines.find(line.over_time);
  return with_sparkline(label(line.label) + (line.percent ? meter(line.percent, style) : "") + line.text,
                        values != sparklines.end() ? sparkline(values->second, line.full, style) : "");
}

}  // namespace

std::string card_top_text(const JobSummary& summary, TextStyle style) {
  if (summary.family || summary.nodes.empty()) return card_text(summary, {}, style);
  const Sparklines sparklines = resample(summary);
  std::string text = heading(summary, style) + "\n";
  for (const CardLine& line : card_lines(summary)) {
    if (line.percent || line.over_time != OverTime::none) text += line_text(line, sparklines, style);
  }
  return text;
}

std::string card_text(const JobSummary& summary, const Diagnosis& diagnosis, TextStyle style) {
  const Sparklines sparklines = resample(summary);
  std::string text = heading(summary, style) + "\n" + (summary.family ? family_text(summary) : "");
  for (const CardLine& line : card_lines(summary)) text += line_text(line, sparklines, style);
  if (!summary.family) text += gpu_table(summary, style) + members_text(summary);
  const std::vector<std::string> notes = card_notes(summary);
  text += notes.empty() ? "" : "\n";
  for (const std::string& note : notes) text += wrapped("", note);
  if (const std::string footer = card_footer(summary); !footer.empty()) text += "\n" + wrapped("", footer);
  return text + findings_text(diagnosis, style) + next_time_text(diagnosis.suggested, style);
}

std::string details_text(const JobSummary& summary, const Diagnosis& diagnosis, Details details,
                         TextStyle style) {
  return (details.findings ? more_findings_text(diagnosis, style) : "") +
         (details.nodes ? nodes_text(summary, style) : "") + (details.gpus ? gpus_text(summary, style) : "") +
         (details.mpi ? mpi_text(summary, style) : "") +
         (details.regions ? regions_text(summary, style) : "") +
         (details.threads ? threads_text(summary, style) : "");
}

}  // namespace jobcard
