#pragma once

#include "charts/story.hpp"
#include "paint/column.hpp"

namespace jobcard::paint {

/// What all timelines of a picture share, so that they line up.
struct TimeAxis {
  double left;
  double width;
  double length_s;

  [[nodiscard]] double x_of(double time_s) const;
  [[nodiscard]] Box box_of(const Span& span, double top, double height) const;
  void draw_ticks(const Canvas& canvas, double y) const;
  void shade(const Canvas& canvas, const std::vector<Span>& spans, Box chart) const;
};

/// The names of steps and marks, each in a bar as long as it lasted.
void add_span_names(Column& column, const TimeAxis& axis, const std::vector<Span>& spans);

}  // namespace jobcard::paint
