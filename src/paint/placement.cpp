#include <algorithm>

#include "paint/mosaic.hpp"
#include "paint/parts.hpp"

namespace jobcard::paint {
namespace {

constexpr double band_height = 10;

/// Threads by CPUs, below a band of NUMA domains and one for each GPU.
class PlacementChart {
 public:
  PlacementChart(Column& column, const Placement& map) : map_(map), width_(column.width) {
    const auto rows = static_cast<double>(map.threads.size());
    const auto cpus = static_cast<double>(map.cpus.size());
    const double row_height = std::clamp(snapped(480 / rows), 4.5, 10.0);
    names_.size = std::min(names_.size, row_height - 0.5);
    double widest = 40;
    for (const Placement::Thread& thread : map.threads)
      widest = std::max(widest, column.type.width(thread.label, names_));
    const double left = std::ceil(std::min(widest, column.width / 3)) + 5;
    const double width = std::min(column.width - left - 40, std::max(cpus * 32, 128.0));
    gpu_height_ = std::min(band_height, 120 / std::max(static_cast<double>(map.gpus.size()), 1.0));
    const double top = snapped(18 + band_height + gpu_height_ * static_cast<double>(map.gpus.size()));
    cells_ = {{left, top, width, rows * row_height}, map.threads.size(), map.cpus.size(), width / cpus};
  }

  [[nodiscard]] double height() const { return std::max(cells_.box.bottom() + 22, scale().bottom() + 14); }

  void operator()(const Canvas& canvas) const {
    canvas.label(map_.node, chart_title_style, {0, 5}, Align::left, width_ / 5);
    draw_legend(canvas);
    canvas.fill(
        cells_.runs([&](std::size_t row, std::size_t cpu) { return map_.threads[row].is_allowed[cpu]; }),
        rule_grey);
    cells_.draw(canvas, [&](std::size_t row, std::size_t cpu) {
      const float percent = map_.threads[row].percent[cpu];
      return percent > 0 ? percent / 100 : NAN;
    });
    draw_threads(canvas);
    draw_cpus(canvas);
    // Yellow alone is faint on white.
    for (const Box& busy :
         cells_.runs([&](std::size_t row, std::size_t cpu) { return map_.threads[row].percent[cpu] > 70; }))
      canvas.frame(busy, faint_ink);
    draw_gpus(canvas);
    draw_domains(canvas);
    canvas.frame(cells_.box);
    draw_scale(canvas, scale(), {{0, "0"}, {0.5, "50"}, {1, "100%"}});
  }

 private:
  [[nodiscard]] Box scale() const {
    return {cells_.box.right() + 6, cells_.box.y, 6, std::clamp(cells_.box.height, 24.0, 72.0)};
  }

  void draw_legend(const Canvas& canvas) const {
    Point right{std::max(cells_.box.right(), width_ * 0.6), 5};
    const auto is_located = [](const Placement::Gpu& gpu) {
      return std::ranges::find(gpu.is_near, true) != gpu.is_near.end();
    };
    if (std::ranges::any_of(map_.gpus, is_located))
      add_key(canvas, right, "near the GPU", [&](Box box) { canvas.fill(box, orange); });
    add_key(canvas, right, "not allowed", [&](Box box) { canvas.frame(box); });
    add_key(canvas, right, "allowed, unused", [&](Box box) { canvas.fill(box, rule_grey); });
  }

  void draw_threads(const Canvas& canvas) const {
    const Box& box = cells_.box;
    for (std::size_t row = 0; row < cells_.rows; ++row) {
      const Box cell = cells_.run(row, 0, 1);
      canvas.label(map_.threads[row].label, names_, {box.x - 4, cell.middle()}, Align::right, box.x - 4);
      if (row > 0) canvas.rule({box.x, cell.y}, {box.right(), cell.y}, {paper});
    }
  }

  void draw_cpus(const Canvas& canvas) const {
    const Box& box = cells_.box;
    const std::size_t stride = label_stride(cells_.column_width, cells_.columns > 100 ? 16 : 11);
    canvas.label("CPU", tick_style, {box.x - 8, box.bottom() + 7}, Align::right);
    for (std::size_t at = 0; at < cells_.columns; ++at) {
      const Placement::Cpu& cpu = map_.cpus[at];
      const Box cell = cells_.run(0, at, at + 1);
      const double middle = cell.x + cell.width / 2;
      if (at > 0 && cells_.column_width >= 2.5 && (!cpu.core || cpu.core != map_.cpus[at - 1].core))
        canvas.rule({cell.x, box.y}, {cell.x, box.bottom()}, {paper});
      if (at % stride != 0) continue;
      canvas.rule({middle, box.bottom()}, {middle, box.bottom() + 2.5});
      canvas.label(std::to_string(cpu.number), tick_style, {middle, box.bottom() + 7}, Align::centre);
    }
  }

  void draw_gpus(const Canvas& canvas) const {
    Mosaic band = cells_;
    band.rows = 1;
    band.box.y = 16 + band_height;
    band.box.height = gpu_height_ * 0.6;
    for (const Placement::Gpu& gpu : map_.gpus) {
      Mosaic bar = band;
      bar.box.y = snapped(band.box.y + gpu_height_ * 0.25);
      const std::vector<Box> near = bar.runs([&](std::size_t, std::size_t cpu) { return gpu.is_near[cpu]; });
      const Style style{std::min(tick_style.size, gpu_height_), faint_ink};
      canvas.label(gpu.label, style, {bar.box.x - 4, bar.box.middle()}, Align::right);
      canvas.fill(near, orange);
      if (near.empty()) canvas.label("no CPU known to be near", style, {bar.box.x + 2, bar.box.middle()});
      band.box.y += gpu_height_;
    }
  }

  void draw_domains(const Canvas& canvas) const {
    canvas.label("NUMA", tick_style, {cells_.box.x - 4, 16 + band_height / 2}, Align::right);
    for (std::size_t first = 0, end = 0; first < cells_.columns; first = end) {
      const Reading domain = map_.cpus[first].numa_node;
      while (end < cells_.columns && map_.cpus[end].numa_node == domain) ++end;
      const Box run = cells_.run(0, first, end);
      const Box box{run.x, 16, run.width, band_height};
      canvas.fill(box, thinned(sky_blue, 0.3));
      canvas.label(domain ? std::to_string(*domain) : "unknown", {tick_style.size},
                   {box.x + box.width / 2, box.middle()}, Align::centre, box.width);
      if (first > 0) canvas.rule({box.x, box.y}, {box.x, cells_.box.bottom()}, {faint_ink});
    }
  }

  const Placement& map_;
  double width_;
  double gpu_height_;
  Style names_ = tick_style;
  Mosaic cells_;
};

}  // namespace

void add_placement(Column& column, const Placement& placement) {
  const PlacementChart chart(column, placement);
  column.add(chart.height() - 6, chart).stays_with_next = true;
  column.add_text(placement.caption, caption_style);
  column.add(6);
}

}  // namespace jobcard::paint
