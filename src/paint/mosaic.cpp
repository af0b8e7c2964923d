#include "paint/mosaic.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace jobcard::paint {
namespace {

/// Few enough that neighbours often share one, and become one rectangle.
constexpr std::size_t shades = 51;
constexpr std::size_t no_shade = shades;

std::size_t shade_of(double share) {
  if (std::isnan(share)) return no_shade;
  return static_cast<std::size_t>(std::lround(std::clamp(share, 0.0, 1.0) * (shades - 1)));
}

Colour colour_of(std::size_t shade) { return viridis(static_cast<double>(shade) / (shades - 1)); }

/// Calls `take` with each value of `value_of` and the columns in a row that have it.
void for_each_run(std::size_t columns, const auto& value_of, const auto& take) {
  for (std::size_t first = 0, end = 0; first < columns; first = end) {
    const auto value = value_of(first);
    end = first + 1;
    while (end < columns && value_of(end) == value) ++end;
    take(value, first, end);
  }
}

/// Reaches under the neighbours that are drawn later, or what lies below would show in the seams.
Box tucked(Box box, const std::vector<std::size_t>& cells, std::size_t first, std::size_t end,
           std::size_t common) {
  if (box.width < 2 * grain * static_cast<double>(end - first)) return box;
  const auto reach = [&](std::size_t at) {
    return at < cells.size() && cells[at] > cells[first] && cells[at] != common && cells[at] != no_shade
               ? grain
               : 0;
  };
  const double left = first > 0 ? reach(first - 1) : 0;
  // The last cell may be cut short.
  const double right = end + 1 < cells.size() ? reach(end) : 0;
  return {box.x - left, box.y, box.width + left + right, box.height};
}

}  // namespace

Box Mosaic::run(std::size_t row, std::size_t first, std::size_t end) const {
  const auto x_of = [&](std::size_t column) { return snapped(static_cast<double>(column) * column_width); };
  const auto y_of = [&](std::size_t at) {
    return snapped(static_cast<double>(at) * box.height / static_cast<double>(rows));
  };
  const double left = std::min(x_of(first), box.width - grain);
  return {box.x + left, box.y + y_of(row), std::max(std::min(x_of(end), box.width) - left, grain),
          y_of(row + 1) - y_of(row)};
}

std::vector<Box> Mosaic::runs(const std::function<bool(std::size_t, std::size_t)>& holds) const {
  std::vector<Box> boxes;
  for (std::size_t row = 0; row < rows; ++row) {
    for_each_run(
        columns, [&](std::size_t column) { return holds(row, column); },
        [&](bool is_held, std::size_t first, std::size_t end) {
          if (is_held) boxes.push_back(run(row, first, end));
        });
  }
  return boxes;
}

void Mosaic::draw(const Canvas& canvas, const std::function<double(std::size_t, std::size_t)>& share) const {
  // A row's commonest shade lies under all of it, which saves rectangles.
  std::array<std::vector<Box>, shades + 1> under;
  std::array<std::vector<Box>, shades + 1> over;
  std::vector<std::size_t> cells(columns);
  for (std::size_t row = 0; row < rows; ++row) {
    std::array<std::size_t, shades + 1> counts{};
    for (std::size_t at = 0; at < columns; ++at) ++counts.at(cells[at] = shade_of(share(row, at)));
    const auto common =
        static_cast<std::size_t>(std::max_element(counts.begin(), counts.end() - 1) - counts.begin());
    for_each_run(
        columns, [&](std::size_t at) { return cells[at] == no_shade ? no_shade : common; },
        [&](std::size_t shade, std::size_t first, std::size_t end) {
          under.at(shade).push_back(run(row, first, end));
        });
    for_each_run(
        columns, [&](std::size_t at) { return cells[at]; },
        [&](std::size_t shade, std::size_t first, std::size_t end) {
          if (shade != common)
            over.at(shade).push_back(tucked(run(row, first, end), cells, first, end, common));
        });
  }
  // Viewers fit a lone rectangle to their pixels, without a seam. But many are faster to draw together.
  constexpr std::size_t most_lone_cells = 10'000;
  // Where cells share a pixel, the highest comes last.
  for (const auto* layer : {&under, &over}) {
    for (std::size_t shade = 0; shade < shades; ++shade) {
      if (layer == &over && rows * columns > most_lone_cells) {
        canvas.fill(layer->at(shade), colour_of(shade));
      } else {
        for (const Box& lone : layer->at(shade)) canvas.fill(lone, colour_of(shade));
      }
    }
  }
}

void draw_scale(const Canvas& canvas, Box box, const std::vector<Tick>& ticks) {
  for (std::size_t shade = 0; shade < shades; ++shade) {
    const double height = box.height * static_cast<double>(shades - shade) / shades;
    canvas.fill({box.x, box.y, box.width, height}, colour_of(shade));
  }
  for (const Tick& tick : ticks) {
    const double y =
        std::clamp(box.bottom() - tick.share * box.height, box.y + grain / 2, box.bottom() - grain / 2);
    canvas.rule({box.right(), y}, {box.right() + 2, y});
    canvas.label(tick.text, tick_style, {box.right() + 4, y});
  }
}

std::size_t label_stride(double size, double label_size) {
  std::size_t stride = 1;
  while (static_cast<double>(stride) * size < label_size) stride *= 2;
  return stride;
}

void add_key(const Canvas& canvas, Point& right, std::string_view text,
             const std::function<void(Box)>& draw) {
  const double left = snapped(right.x - canvas.label(text, tick_style, right, Align::right)) - 13;
  draw({left, right.y - 3, 10, 6});
  right.x = left - 8;
}

}  // namespace jobcard::paint
