#pragma once
// What heat maps, the map of threads and the traffic matrix share: coloured cells, their scale and labels.

#include <functional>
#include <vector>

#include "paint/canvas.hpp"

namespace jobcard::paint {

struct Mosaic {
  Box box;
  std::size_t rows = 0;
  std::size_t columns = 0;
  double column_width = 0;  ///< The last column ends with the box.

  /// The columns from `first` to before `end` of one row. It is at least a grain wide.
  [[nodiscard]] Box run(std::size_t row, std::size_t first, std::size_t end) const;
  /// Where `holds` is true of a row and a column, with neighbours joined.
  [[nodiscard]] std::vector<Box> runs(const std::function<bool(std::size_t, std::size_t)>& holds) const;
  /// `share` is a cell's place on the scale, from 0 to 1. A cell of NaN is left as it is.
  void draw(const Canvas& canvas, const std::function<double(std::size_t, std::size_t)>& share) const;
};

struct Tick {
  double share;
  std::string text;
};

/// Upright, with the ticks on its right.
void draw_scale(const Canvas& canvas, Box box, const std::vector<Tick>& ticks);

/// How many cells of `size` lie from one label to the next: 1, 2, 4 and so on.
std::size_t label_stride(double size, double label_size);

/// One entry of a legend, which grows leftwards from `right`. `draw` fills a small box.
void add_key(const Canvas& canvas, Point& right, std::string_view text, const std::function<void(Box)>& draw);

}  // namespace jobcard::paint
