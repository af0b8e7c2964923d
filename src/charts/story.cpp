
#include <algorithm>
#include <map>

#include "analysis/amounts.hpp"
#include "charts/parts.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "views/findings.hpp"

namespace jobcard {
namespace {

/// The charts that show some findings, best first.
constexpr auto charts_of_findings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cpu", "idle-cores,idle-nodes,serial-phase,cpu-throttled"},
    {"memory", "memory-unused,out-of-memory,memory-growth,paging"},
    {"placement", "threads-share-cpu,oversubscribed,numa-spread,gpu-far-from-cpus"},
    {"cpu_wait", "noisy-neighbour"},
    {"ranks", "mpi-imbalance"},
    {"mpi,cpu", "mpi-bound,slow-node,suspected-hang"},
    {"threads", "thread-imbalance"},
    {"gpu", "idle-gpu,starved-gpu,ranks-share-gpu"},
    {"gpu_memory", "gpu-memory-full"},
    {"gpu_clock,gpu", "gpu-throttled"},
    {"storage_wait,read", "io-bound"},
    {"processes", "small-io"},
    {"memory_bandwidth,cpi", "memory-bound"},
});

bool has_chart(const Story& story, std::string_view id) {
  const auto is_it = [&](const auto& chart) { return chart.id == id; };
  return (id == "placement" && !story.placements.empty()) || std::ranges::any_of(story.tracks, is_it) ||
         std::ranges::any_of(story.tables, is_it);
}

std::string chart_of(const Story& story, std::string_view finding) {
  for (auto [charts, findings] : charts_of_findings) {
    while (list_contains(findings, finding) && !charts.empty()) {
      if (const std::string_view chart = take_until(charts, ','); has_chart(story, chart))
        return std::string(chart);
    }
  }
  return "summary";
}

void add_findings(Story& story, const Diagnosis& diagnosis) {
  for (const Finding& finding : diagnosis.findings) {
    ShownFinding& shown =
        story.findings.emplace_back(ShownFinding{std::string(finding.id),
                                                 std::string((*find_rule(finding.id))->title),
                                                 printable(finding.evidence),
                                                 cost_text(finding.cost),
                                                 printable(finding.advice),
                                                 {},
                                                 chart_of(story, finding.id)});
    for (const std::string& line : finding.paste) shown.paste.push_back(printable(line));
    for (Track& track : story.tracks) track.is_main = track.is_main || track.id == shown.chart;
  }
  for (const std::string& line : diagnosis.suggested.lines) story.next_time.push_back(printable(line));
}

/// No praise: a job without findings may only have been too short, or too little seen.
std::string verdict_of(const Story& story, const JobSummary& summary, const Diagnosis& diagnosis) {
  if (story.findings.empty() && summary.job.state != "COMPLETED" && !summary.job.partial_because.empty())
    return "No finding applies, but the card is partial: " + printable(summary.job.partial_because.front()) +
           ".";
  if (story.findings.empty() && diagnosis.is_too_short_to_judge)
    return "No fault was found, but the run is too short for its request to be judged.";
  if (story.findings.empty())
    return summary.nodes.empty() ? "No fault was found in what Slurm's accounting shows."
                                 : "No fault was found in what was recorded.";
  const std::size_t others = story.findings.size() - 1;
  return story.findings.front().title +
         (others > 0
              ? "; " + format_quantity(static_cast<double>(others), "more finding", "more findings") + "."
              : ".");
}

/// A step lasts from its first node's start to its last node's end. Marks are the same on every node.
std::vector<Span> find_spans(const JobSummary& summary) {
  constexpr std::size_t most_spans = 100;
  std::vector<Span> spans;
  std::map<std::string_view, Span> steps;
  for (const Snapshot& node : summary.nodes) {
    const bool takes_marks = spans.empty();
    for (const PartRecord& part : node.parts) {
      const Span span{printable(part.name, 60), true, as_seconds(part.start_us).value_or(0),
                      as_seconds(part.time_us).value_or(0)};
      if (takes_marks && part.kind == static_cast<std::int64_t>(PartKind::mark)) spans.push_back(span);
      if (part.kind != static_cast<std::int64_t>(PartKind::step) || !parse_integer(part.name)) continue;
      Span& step = steps.try_emplace(part.name, span).first->second;
      step = {"step " + span.name, false, std::min(step.from_s, span.from_s), std::max(step.to_s, span.to_s)};
    }
  }
  for (const auto& [name, step] : steps) spans.push_back(step);
  std::ranges::stable_sort(spans, [](const Span& left, const Span& right) {
    return left.to_s - left.from_s > right.to_s - right.from_s;
  });
  spans.resize(std::min(spans.size(), most_spans));
  std::ranges::stable_sort(spans,
                           [](const Span& left, const Span& right) { return left.from_s < right.from_s; });
  return spans;
}

}  // namespace

Story tell_story(const JobSummary& summary, const Diagnosis& diagnosis, std::size_t table_rows) {
  Story story;
  story.heading = card_heading(summary);
  story.lines = card_lines(summary);
  story.notes = card_notes(summary);
  story.footer = card_footer(summary);
  add_tracks(story, summary);
  story.spans = find_spans(summary);
  story.placements = map_placements(summary, diagnosis);
  story.traffic = map_traffic(summary.mpi);
  story.tables = make_tables(summary, table_rows);
  add_findings(story, diagnosis);
  story.verdict = verdict_of(story, summary, diagnosis);
  return story;
}

}  // namespace jobcard
