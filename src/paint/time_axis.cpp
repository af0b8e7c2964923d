#include "paint/time_axis.hpp"

#include <algorithm>

#include "model/formatted.hpp"

namespace jobcard::paint {
namespace {

struct TimeUnit {
  const char* name;
  double seconds;
};

struct TickStep {
  double count;
  TimeUnit unit;
};

TickStep choose_step(double length_s) {
  constexpr double most_ticks = 10;
  const auto fits = [&](TickStep step) { return step.count * step.unit.seconds * most_ticks >= length_s; };
  const std::vector<std::pair<TimeUnit, std::vector<double>>> steps{
      {{"ms", 0.001}, {0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50}},
      {{"s", 1}, {0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30}},
      {{"min", 60}, {1, 2, 5, 10, 15, 30}},
      {{"h", 3600}, {1, 2, 3, 6, 12}}};
  for (const auto& [unit, counts] : steps) {
    for (const double count : counts) {
      if (fits({count, unit})) return {count, unit};
    }
  }
  return {std::ceil(length_s / 86400 / most_ticks), {"d", 86400}};
}

Colour colour_of(const Span& span) { return span.is_mark ? orange : faint_ink; }

/// A step's number is whole or absent, since a part of it would be another step's.
void draw_name(const Canvas& canvas, const Span& span, Box box) {
  constexpr Style style{tick_style.size};
  const double room = box.width - 2;
  const auto fits = [&](std::string_view text) { return canvas.type().width(text, style) <= room; };
  std::string_view name = span.name;
  if (!span.is_mark && !fits(name)) name.remove_prefix(name.rfind(' ') + 1);
  if (fits(name) || (span.is_mark && room > 20))
    canvas.label(name, style, {box.x + box.width / 2, box.middle()}, Align::centre, room);
}

struct Lane {
  bool is_mark;
  std::vector<const Span*> spans{};
};

/// Spans that overlap go into lanes of their own, as long as there are any left.
std::vector<Lane> lanes_of(const std::vector<Span>& spans, double slack_s) {
  constexpr std::size_t most_of_a_kind = 4;
  std::vector<Lane> all;
  for (const bool is_mark : {false, true}) {
    std::vector<Lane> lanes;
    for (const Span& span : spans) {
      if (span.is_mark != is_mark) continue;
      auto free = std::ranges::find_if(
          lanes, [&](const Lane& lane) { return lane.spans.back()->to_s <= span.from_s + slack_s; });
      if (free == lanes.end() && lanes.size() < most_of_a_kind) free = lanes.insert(free, {is_mark});
      if (free != lanes.end()) free->spans.push_back(&span);
    }
    all.insert(all.end(), lanes.begin(), lanes.end());
  }
  return all;
}

}  // namespace

double TimeAxis::x_of(double time_s) const { return left + width * std::clamp(time_s / length_s, 0.0, 1.0); }

Box TimeAxis::box_of(const Span& span, double top, double height) const {
  const double from = snapped(x_of(span.from_s));
  return {from, top, std::max(snapped(x_of(span.to_s)) - from, grain), height};
}

void TimeAxis::draw_ticks(const Canvas& canvas, double y) const {
  const auto [count, unit] = choose_step(length_s);
  for (int tick = 0; tick * count * unit.seconds <= length_s * 1.001; ++tick) {
    const double x = x_of(tick * count * unit.seconds);
    canvas.rule({x, y}, {x, y + 3});
    canvas.label(tick == 0 ? "0" : formatted("{:g} {}", tick * count, unit.name), tick_style, {x, y + 8},
                 Align::centre);
  }
}

void TimeAxis::shade(const Canvas& canvas, const std::vector<Span>& spans, Box chart) const {
  constexpr std::size_t most_outlined = 20;  // The edges of more would hide the line.
  // All of a kind at once, so that those side by side are no darker than one.
  for (const bool is_mark : {false, true}) {
    std::vector<Box> boxes;
    for (const Span& span : spans) {
      if (span.is_mark != is_mark) continue;
      const Box& box = boxes.emplace_back(box_of(span, chart.y, chart.height));
      if (box.width < chart.width / 20 && spans.size() > most_outlined) continue;
      for (const double x : {box.x, box.right()})
        canvas.rule({x, box.y}, {x, box.bottom()}, {thinned(colour_of(span), is_mark ? 0.6 : 0.25)});
    }
    canvas.fill(boxes, is_mark ? thinned(orange, 0.055) : thinned(faint_ink, 0.04));
  }
}

void add_span_names(Column& column, const TimeAxis& axis, const std::vector<Span>& spans) {
  constexpr double lane_height = 12;
  const std::vector<Lane> lanes = lanes_of(spans, axis.length_s / axis.width);
  const auto draw = [=](const Canvas& canvas) {
    for (std::size_t at = 0; at < lanes.size(); ++at) {
      const double top = static_cast<double>(at) * lane_height;
      if (at == 0 || lanes[at].is_mark != lanes[at - 1].is_mark)
        canvas.label(lanes[at].is_mark ? "marks" : "steps", tick_style, {axis.left - 4, top + 5},
                     Align::right);
      for (const Span* span : lanes[at].spans) {
        const Box box = axis.box_of(*span, top, lane_height - 2);
        canvas.fill(box, thinned(colour_of(*span), span->is_mark ? 0.3 : 0.16));
        canvas.frame(box, paper);
        draw_name(canvas, *span, box);
      }
    }
  };
  column.add(lanes.empty() ? 0 : static_cast<double>(lanes.size()) * lane_height + 4, draw).stays_with_next =
      true;
}

}  // namespace jobcard::paint
