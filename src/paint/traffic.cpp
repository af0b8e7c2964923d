#include <algorithm>

#include "analysis/amounts.hpp"
#include "paint/mosaic.hpp"
#include "paint/parts.hpp"

namespace jobcard::paint {
namespace {

/// Logarithmic, between powers of two, with one more in its middle.
struct ByteScale {
  double low_power;
  double high_power;

  [[nodiscard]] double share(double bytes) const {
    return bytes > 0 ? (std::log2(bytes) - low_power) / (high_power - low_power) : NAN;
  }
  [[nodiscard]] Tick tick(double share) const {
    return {share, format_bytes(std::exp2(std::lerp(low_power, high_power, share)))};
  }
};

ByteScale scale_for(const Values& bytes) {
  const double most = std::max(*std::ranges::max_element(bytes), 4.0F);
  double least = most;
  for (const double value : bytes) least = value > 0 ? std::min(least, value) : least;
  const double high = std::ceil(std::log2(most));
  const double half = std::max(std::ceil((high - std::log2(least)) / 2), 1.0);
  const double low = std::max(high - 2 * half, 0.0);
  return {low, low + 2 * half};
}

void draw_ranks(const Canvas& canvas, const Mosaic& cells, std::int64_t ranks_per_cell) {
  const Box& box = cells.box;
  for (std::size_t at = 0; at < cells.rows;
       at += label_stride(cells.column_width, ranks_per_cell > 1 ? 30 : 15)) {
    const std::string rank = std::to_string(static_cast<std::int64_t>(at) * ranks_per_cell);
    const Box cell = cells.run(at, at, at + 1);
    const double x = cell.x + cell.width / 2;
    canvas.rule({box.x - 2.5, cell.middle()}, {box.x, cell.middle()});
    canvas.label(rank, tick_style, {box.x - 4, cell.middle()}, Align::right);
    canvas.rule({x, box.bottom()}, {x, box.bottom() + 2.5});
    canvas.label(rank, tick_style, {x, box.bottom() + 7}, Align::centre);
  }
  canvas.label("to rank", tick_style, {box.x + box.width / 2, box.bottom() + 17}, Align::centre);
  canvas.label("from rank", tick_style, {0, box.middle()});
}

}  // namespace

void add_traffic(Column& column, const TrafficMatrix& traffic) {
  const auto size = static_cast<double>(traffic.size);
  const double cell = std::min(std::floor(256 / size / grain) * grain, std::max(24.0, std::floor(96 / size)));
  const Mosaic cells{
      {traffic.ranks > 100 ? 66.0 : 52.0, 4, cell * size, cell * size}, traffic.size, traffic.size, cell};
  column.add(cells.box.bottom() + 24, [&traffic, cells](const Canvas& canvas) {
    const ByteScale scale = scale_for(traffic.bytes);
    cells.draw(canvas, [&](std::size_t from, std::size_t to) {
      return scale.share(traffic.bytes[from * traffic.size + to]);
    });
    canvas.frame(cells.box);
    draw_ranks(canvas, cells, traffic.ranks_per_cell);
    const Box bar{cells.box.right() + 10, cells.box.y, 6, 72};
    draw_scale(canvas, bar, {scale.tick(0), scale.tick(0.5), scale.tick(1)});
    canvas.frame({bar.x, bar.bottom() + 10, 6, 6});
    canvas.label("nothing", tick_style, {bar.right() + 4, bar.bottom() + 13});
  });
}

}  // namespace jobcard::paint
