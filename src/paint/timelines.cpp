
#include <algorithm>

#include "model/formatted.hpp"
#include "paint/mosaic.hpp"
#include "paint/parts.hpp"
#include "paint/time_axis.hpp"

namespace jobcard::paint {
namespace {

constexpr Pen line_pen{blue, 1};
constexpr Pen limit_pen{vermilion, 1, true};
constexpr Colour band_colour = thinned(sky_blue, 0.4);

bool has_gap(const Values& values) {
  return std::ranges::any_of(values, [](float value) { return std::isnan(value); });
}

/// A metric's line, and below it its heat map.
class Timeline {
 public:
  Timeline(const Story& story, ShownTrack shown, const TimeAxis& axis, TimelineHeights heights)
      : story_(story), track_(*shown.track), axis_(axis), chart_{axis.left, 16, axis.width, heights.line} {
    const auto rows = static_cast<double>(track_.heat.rows.size());
    const double row_height = std::clamp(snapped(heights.most_heat / rows), 1.0, rows > 1 ? 9.0 : 14.0);
    heat_ = {axis.left, chart_.bottom() + (shown.has_heat_map ? 9 : 0), axis.width,
             shown.has_heat_map ? rows * row_height : 0};
  }

  [[nodiscard]] double height() const { return heat_.bottom() + (has_caption() ? 30 : 20); }

  void operator()(const Canvas& canvas) const {
    const bool needs_unit = !track_.unit.empty() && track_.unit != "threads";
    canvas.label(track_.title + (needs_unit ? ", " + track_.unit : ""), chart_title_style, {0, 5});
    draw_legend(canvas);
    draw_chart(canvas);
    if (heat_.height > 0) draw_heat_map(canvas);
    axis_.draw_ticks(canvas, heat_.bottom());
    if (has_caption()) canvas.label(track_.heat.caption, tick_style, {heat_.x, heat_.bottom() + 19});
  }

 private:
  [[nodiscard]] bool has_caption() const { return heat_.height > 0 && !track_.heat.caption.empty(); }
  [[nodiscard]] double y_of(double value) const {
    return chart_.bottom() - chart_.height * value / track_.top;
  }
  [[nodiscard]] std::string tick_text(double share) const { return formatted("{:g}", share * track_.top); }

  [[nodiscard]] bool has_band() const {
    for (std::size_t at = 0; at < track_.line.size(); ++at) {
      if (track_.most[at] > track_.least[at]) return true;
    }
    return false;
  }

  void draw_legend(const Canvas& canvas) const {
    Point right{chart_.right(), 5};
    const auto line = [&](Pen pen) {
      return
          [&canvas, pen](Box box) { canvas.rule({box.x, box.middle()}, {box.right(), box.middle()}, pen); };
    };
    if (has_gap(track_.line) || (heat_.height > 0 && has_gap(track_.heat.cells))) {
      add_key(canvas, right, "no data", [&](Box box) {
        canvas.hatch({&box, 1});
        canvas.frame(box);
      });
    }
    if (track_.limit) add_key(canvas, right, "asked for", line(limit_pen));
    if (has_band()) add_key(canvas, right, "range", [&](Box box) { canvas.fill(box, band_colour); });
    add_key(canvas, right, track_.line_label, line(line_pen));
  }

  /// A value holds for its whole cell, so cells that are wide enough to see become stairs.
  [[nodiscard]] std::vector<Point> outline(const Values& values, std::size_t first, std::size_t end) const {
    const auto x_of = [&](std::size_t cell) { return axis_.x_of(static_cast<double>(cell) * story_.cell_s); };
    std::vector<Point> points;
    for (std::size_t from = first, to = first; from < end; from = to) {
      while (to < end && values[to] == values[from]) ++to;
      const double y = y_of(values[from]);
      if (from > first && to < end && x_of(to) - x_of(from) < 1) {
        points.push_back({(x_of(from) + x_of(to)) / 2, y});
      } else {
        points.insert(points.end(), {{x_of(from), y}, {std::max(x_of(to), x_of(from) + grain), y}});
      }
    }
    return points;
  }

  void draw_chart(const Canvas& canvas) const {
    const Values& line = track_.line;
    const Mosaic cells{chart_, 1, line.size(), chart_.width * story_.cell_s / story_.length_s};
    canvas.hatch(cells.runs([&](std::size_t, std::size_t at) { return std::isnan(line[at]); }));
    axis_.shade(canvas, story_.spans, chart_);
    canvas.rule({chart_.x, chart_.middle()}, {chart_.right(), chart_.middle()}, {rule_grey});
    canvas.frame(chart_);
    for (const double share : {0.0, 0.5, 1.0})
      canvas.label(tick_text(share), tick_style, {chart_.x - 4, y_of(share * track_.top)}, Align::right);
    if (track_.limit)
      canvas.rule({chart_.x, y_of(*track_.limit)}, {chart_.right(), y_of(*track_.limit)}, limit_pen);
    const bool with_band = has_band();
    for (std::size_t first = 0, end = 0; first < line.size(); first = ++end) {
      while (end < line.size() && !std::isnan(line[end])) ++end;
      if (with_band && end > first) draw_band(canvas, first, end);
      canvas.stroke(outline(line, first, end), {blue, line.size() > 400 ? 0.7 : line_pen.width});
    }
  }

  void draw_band(const Canvas& canvas, std::size_t first, std::size_t end) const {
    std::vector<Point> corners = outline(track_.most, first, end);
    // A peak of one cell in 1,800 has too little area to show.
    canvas.stroke(corners, {band_colour});
    const std::vector<Point> lower = outline(track_.least, first, end);
    canvas.stroke(lower, {band_colour});
    corners.insert(corners.end(), lower.rbegin(), lower.rend());
    canvas.fill_polygon(corners, band_colour);
  }

  void draw_heat_map(const Canvas& canvas) const {
    const HeatMap& map = track_.heat;
    const Mosaic cells{heat_, map.rows.size(), map.columns, heat_.width * map.column_s / story_.length_s};
    const auto share = [&](std::size_t row, std::size_t at) {
      return map.cells[row * map.columns + at] / track_.top;
    };
    canvas.hatch(cells.runs([&](std::size_t row, std::size_t at) { return std::isnan(share(row, at)); }));
    cells.draw(canvas, share);
    canvas.frame(heat_);
    const std::size_t stride = label_stride(cells.run(0, 0, 1).height, tick_style.size + 1);
    for (std::size_t row = 0; row < map.rows.size(); row += stride) {
      const double y = cells.run(row, 0, 1).middle();
      canvas.label(map.rows[row], tick_style, {heat_.x - 4, y}, Align::right, heat_.x - 4);
      if (stride > 1) canvas.rule({heat_.x - 2.5, y}, {heat_.x, y});
    }
    std::vector<Tick> ticks{{0, "0"}, {1, tick_text(1)}};
    if (heat_.height >= 24) ticks.push_back({0.5, tick_text(0.5)});
    draw_scale(canvas, {heat_.right() + 6, heat_.y, 6, std::min(heat_.height, 72.0)}, ticks);
  }

  const Story& story_;
  const Track& track_;
  TimeAxis axis_;
  Box chart_;
  Box heat_;
};

/// Room for the longest name of a row.
double left_margin(Column& column, const std::vector<ShownTrack>& tracks) {
  double widest = 24;
  for (const ShownTrack& shown : tracks) {
    if (!shown.has_heat_map) continue;
    for (const std::string& row : shown.track->heat.rows)
      widest = std::max(widest, column.type.width(row, tick_style));
  }
  return std::ceil(std::min(widest, column.width / 5)) + 5;
}

}  // namespace

void add_timelines(Column& column, const Story& story, const std::vector<ShownTrack>& tracks,
                   TimelineHeights heights) {
  const bool has_scales = std::ranges::any_of(tracks, [](ShownTrack shown) { return shown.has_heat_map; });
  const double left = left_margin(column, tracks);
  const TimeAxis axis{left, column.width - left - (has_scales ? 34 : 0), story.length_s};
  const std::size_t names = column.blocks.size();
  add_span_names(column, axis, story.spans);
  for (const ShownTrack& shown : tracks) {
    const Timeline timeline(story, shown, axis, heights);
    Block& block = column.add(timeline.height(), timeline);
    block.heading = names;
    block.anchor = shown.track->id;
    block.title = shown.track->title;
  }
}

}  // namespace jobcard::paint
