#include "paint/canvas.hpp"

#include <pango/pangocairo.h>

#include <array>
#include <cmath>

namespace jobcard::paint {
namespace {

void trace(cairo_t* cairo, std::span<const Box> boxes) {
  for (const Box& box : boxes) cairo_rectangle(cairo, box.x, box.y, box.width, box.height);
}

void trace(cairo_t* cairo, std::span<const Point> points) {
  for (const Point& point : points) cairo_line_to(cairo, point.x, point.y);
}

}  // namespace

double snapped(double length) { return std::round(length / grain) * grain; }

Canvas::Canvas(cairo_surface_t* surface, Type& type)
    : cairo_(cairo_create(surface), cairo_destroy), type_(type) {
  cairo_surface_destroy(surface);
  cairo_set_line_join(cairo(), CAIRO_LINE_JOIN_BEVEL);
}

void Canvas::use(Colour colour) const {
  const auto channel = [&](unsigned shift) { return (colour.rgb >> shift & 0xffU) / 255.0; };
  cairo_set_source_rgba(cairo(), channel(16), channel(8), channel(0), colour.opacity);
}

void Canvas::fill(std::span<const Box> boxes, Colour colour) const {
  if (boxes.empty()) return;
  use(colour);
  trace(cairo(), boxes);
  cairo_fill(cairo());
}

void Canvas::fill_polygon(std::span<const Point> corners, Colour colour) const {
  use(colour);
  trace(cairo(), corners);
  cairo_fill(cairo());
}

void Canvas::hatch(std::span<const Box> boxes) const {
  if (boxes.empty()) return;
  fill(boxes, paper);
  cairo_save(cairo());
  trace(cairo(), boxes);
  cairo_clip(cairo());
  Point from;
  Point to;
  cairo_clip_extents(cairo(), &from.x, &from.y, &to.x, &to.y);
  constexpr double spacing = 4;
  const double height = to.y - from.y;
  for (int line = 0; line * spacing < to.x - from.x + height; ++line) {
    cairo_move_to(cairo(), from.x + line * spacing, from.y);
    cairo_rel_line_to(cairo(), -height, height);
  }
  stroke({}, {});
  cairo_restore(cairo());
}

void Canvas::stroke(std::span<const Point> points, const Pen& pen) const {
  constexpr std::array dashes{4.0, 2.0};
  use(pen.colour);
  cairo_set_line_width(cairo(), pen.width);
  cairo_set_dash(cairo(), dashes.data(), pen.is_dashed ? int{dashes.size()} : 0, 0);
  trace(cairo(), points);
  cairo_stroke(cairo());
}

void Canvas::rule(Point from, Point to, const Pen& pen) const {
  const auto across = [&](double place) { return snapped(place - pen.width / 2) + pen.width / 2; };
  if (from.y == to.y) {
    from.y = to.y = across(from.y);
  } else {
    from.x = to.x = across(from.x);
  }
  stroke(std::array{from, to}, pen);
}

void Canvas::frame(Box box, Colour colour) const {
  cairo_rectangle(cairo(), box.x - grain / 2, box.y - grain / 2, box.width + grain, box.height + grain);
  stroke({}, {colour});
}

double Canvas::label(std::string_view text, const Style& style, Point at, Align align, double room) const {
  PangoLayoutLine* const line = pango_layout_get_line_readonly(type_.set(text, style, room, 1), 0);
  PangoRectangle extent;
  pango_layout_line_get_extents(line, nullptr, &extent);
  const double width = pango_units_to_double(extent.width);
  use(style.colour);
  // By the baseline, which a taller script must not move.
  cairo_move_to(cairo(), at.x - width * static_cast<int>(align) / 2, at.y + 0.36 * style.size);
  pango_cairo_show_layout_line(cairo(), line);
  cairo_new_path(cairo());
  return width;
}

void Canvas::paragraph(std::string_view text, const Style& style, Point top_left, double room,
                       int lines) const {
  use(style.colour);
  cairo_move_to(cairo(), top_left.x, top_left.y);
  pango_cairo_show_layout(cairo(), type_.set(text, style, room, lines));
  cairo_new_path(cairo());
}

Failure Canvas::finish() const {
  if (Failure failure = failure_of(cairo_status(cairo()))) return failure;
  cairo_surface_finish(surface());
  return failure_of(cairo_surface_status(surface()));
}

cairo_status_t append_to(void* bytes, const unsigned char* more, unsigned length) {
  static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(more), length);
  return CAIRO_STATUS_SUCCESS;
}

Failure failure_of(cairo_status_t status) {
  if (status == CAIRO_STATUS_SUCCESS) return std::nullopt;
  return Error{"Cairo cannot draw the picture", cairo_status_to_string(status)};
}

}  // namespace jobcard::paint
