#pragma once

#include <cairo.h>

#include <span>
#include <string>

#include "paint/type.hpp"

namespace jobcard::paint {

/// One pixel of a PNG. Edges that lie on it are sharp there, and short numbers in a PDF.
inline constexpr double grain = 0.5;
double snapped(double length);

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;

  [[nodiscard]] double right() const { return x + width; }
  [[nodiscard]] double bottom() const { return y + height; }
  [[nodiscard]] double middle() const { return y + height / 2; }
};

struct Pen {
  Colour colour = frame_grey;
  double width = grain;
  bool is_dashed = false;
};

enum class Align : std::uint8_t { left, centre, right };

/// Draws on a surface of any format, which it takes over.
class Canvas {
 public:
  Canvas(cairo_surface_t* surface, Type& type);

  [[nodiscard]] cairo_t* cairo() const { return cairo_.get(); }
  [[nodiscard]] cairo_surface_t* surface() const { return cairo_get_target(cairo()); }
  [[nodiscard]] Type& type() const { return type_; }

  void fill(Box box, Colour colour) const { fill({&box, 1}, colour); }
  void fill(std::span<const Box> boxes, Colour colour) const;
  void fill_polygon(std::span<const Point> corners, Colour colour) const;
  /// The look of missing data.
  void hatch(std::span<const Box> boxes) const;
  void stroke(std::span<const Point> points, const Pen& pen) const;
  /// Level or upright, and moved onto the grain.
  void rule(Point from, Point to, const Pen& pen = {}) const;
  /// Just outside `box`.
  void frame(Box box, Colour colour = frame_grey) const;

  /// One line, whose middle is at the height of `at`. Gives its width.
  /// NOLINTNEXTLINE(modernize-use-nodiscard)
  double label(std::string_view text, const Style& style, Point at, Align align = Align::left,
               double room = 1000) const;
  void paragraph(std::string_view text, const Style& style, Point top_left, double room, int lines) const;

  /// Ends the drawing, and says whether any of it failed.
  [[nodiscard]] Failure finish() const;

 private:
  void use(Colour colour) const;

  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> cairo_;
  Type& type_;
};

/// For Cairo's streams: adds to the std::string at `bytes`.
cairo_status_t append_to(void* bytes, const unsigned char* more, unsigned length);
Failure failure_of(cairo_status_t status);

}  // namespace jobcard::paint
