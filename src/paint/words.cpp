#include "analysis/amounts.hpp"
#include "paint/parts.hpp"

namespace jobcard::paint {
namespace {

constexpr int most_lines = 12;

void add_code(Column& column, const std::vector<std::string>& lines, double indent) {
  constexpr Style style{8, ink, Face::code};
  if (lines.empty()) return;
  const double width = column.width - indent;
  const auto add_padding = [&] {
    return &column.add(3, [=](const Canvas& canvas) { canvas.fill({indent, 0, width, 3}, wash); });
  };
  add_padding()->stays_with_next = true;
  for (const std::string& line : lines) {
    const double height = std::ceil(column.type.height(line, style, width - 12, most_lines)) + 1;
    column
        .add(height,
             [=](const Canvas& canvas) {
               canvas.fill({indent, -grain, width, height + 2 * grain}, wash);
               canvas.paragraph(line, style, {indent + 6, 0}, width - 12, most_lines);
             })
        .stays_with_next = true;
  }
  add_padding();
  column.add(3).stays_with_next = true;
}

void add_finding(Column& column, const ShownFinding& finding, std::size_t number) {
  column
      .add(15,
           [&finding, number, width = column.width](const Canvas& canvas) {
             constexpr Style style{9.5, ink, Face::bold};
             canvas.label(std::to_string(number), {style.size, vermilion, style.face}, {0, 6});
             const double id_width =
                 canvas.label(finding.id, {7, faint_ink, Face::code}, {width, 6}, Align::right);
             canvas.label(finding.title, style, {finding_indent, 6}, Align::left, width - id_width - 24);
           })
      .stays_with_next = true;
  column.add_text(finding.evidence + (finding.cost.empty() ? "" : " " + finding.cost), body_style,
                  finding_indent);
  column.add_text(finding.advice, body_style, finding_indent).stays_with_next = true;
  add_code(column, finding.paste, finding_indent);
  column.add(11).link = finding.chart;
  column.add(6);
}

void add_line(Column& column, const CardLine& line) {
  constexpr double bar_x = 72;
  constexpr double bar_width = 100;
  const double text_x = line.percent ? bar_x + bar_width + 41 : bar_x;
  const double room = column.width - text_x;
  column.add(column.type.height(line.text, body_style, room, most_lines) + 3, [=](const Canvas& canvas) {
    canvas.label(line.label, {body_style.size, faint_ink}, {0, 5}, Align::left, bar_x - 3);
    if (line.percent) {
      canvas.fill({bar_x, 1, bar_width, 8}, rule_grey);
      canvas.fill({bar_x, 1, bar_width * std::clamp(*line.percent / 100, 0.0, 1.0), 8}, blue);
      canvas.label(format_percent(line.percent), chart_title_style, {text_x - 7, 5}, Align::right);
    }
    canvas.paragraph(line.text, body_style, {text_x, 0}, room, most_lines);
  });
}

}  // namespace

std::string title_of(const Story& story) {
  return story.heading.job + (story.heading.name.empty() ? "" : " · " + story.heading.name);
}

void add_heading(Column& column, const Story& story, const Style& style) {
  const CardHeading& heading = story.heading;
  column.add(style.size * 1.5, [style, title = title_of(story), width = column.width](const Canvas& canvas) {
    canvas.label(title, style, {0, style.size * 0.6}, Align::left, width);
  });
  column.add_text(heading.outcome + (heading.when.empty() ? "" : " · " + heading.when),
                  {body_style.size, faint_ink});
  column.add(8);
}

void add_words(Column& column, const Story& story) {
  constexpr Style verdict_style{10.5, ink, Face::bold};
  const double room = column.width - 22;
  const double height = std::ceil(column.type.height(story.verdict, verdict_style, room, most_lines)) + 14;
  column.add(height, [=, &story, width = column.width](const Canvas& canvas) {
    const Colour colour = story.findings.empty() ? blue : vermilion;
    canvas.fill({0, 0, width, height}, thinned(colour, 0.08));
    canvas.fill({0, 0, 3, height}, colour);
    canvas.paragraph(story.verdict, verdict_style, {12, 7}, room, most_lines);
  });
  if (!story.notes.empty()) column.add(6);
  for (const std::string& note : story.notes) column.add_text(note, body_style);
  if (!story.findings.empty()) column.add_section("Findings", "findings");
  for (std::size_t at = 0; at < story.findings.size(); ++at) add_finding(column, story.findings[at], at + 1);
  if (!story.next_time.empty()) column.add_section("Next time", "next_time");
  add_code(column, story.next_time, 0);
  if (!story.lines.empty()) column.add_section("Summary", "summary");
  for (const CardLine& line : story.lines) add_line(column, line);
  column.add(2);
  column.add_text(story.footer, caption_style);
}

}  // namespace jobcard::paint
