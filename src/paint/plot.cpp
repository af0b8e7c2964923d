#include <cairo-svg.h>

#include "paint/paint.hpp"
#include "paint/parts.hpp"

namespace jobcard {
namespace paint {
namespace {

constexpr double margin = 14;
constexpr double plot_width = 720;

Column lay_out(Type& type, const Story& story) {
  Column column{type, plot_width - 2 * margin};
  add_heading(column, story, section_style);
  std::vector<ShownTrack> tracks;
  tracks.reserve(story.tracks.size());
  for (const Track& track : story.tracks) tracks.push_back({&track, true});
  add_timelines(column, story, tracks, {.line = tracks.size() > 2 ? 60.0 : 110.0, .most_heat = 256});
  for (const std::string& note : story.notes) column.add_text(note, caption_style);
  return column;
}

double height_of(const Column& column) {
  double height = 1.5 * margin;
  for (const Block& block : column.blocks) height += block.height;
  return height;
}

void draw(const Canvas& canvas, const Column& column) {
  canvas.fill({0, 0, plot_width, height_of(column)}, paper);
  double y = margin;
  for (const Block& block : column.blocks) {
    draw_block(canvas, block, {margin, y});
    y += block.height;
  }
}

}  // namespace
}  // namespace paint

Result<std::string> draw_png(const Story& story) {
  using namespace paint;
  Type type;
  if (const Failure failure = type.failure()) return *failure;
  const Column column = lay_out(type, story);
  const Canvas canvas(cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(plot_width / grain),
                                                 static_cast<int>(height_of(column) / grain)),
                      type);
  cairo_scale(canvas.cairo(), 1 / grain, 1 / grain);
  draw(canvas, column);
  std::string bytes;
  for (const Failure& failure :
       {failure_of(cairo_surface_write_to_png_stream(canvas.surface(), append_to, &bytes)),
        canvas.finish()}) {
    if (failure) return *failure;
  }
  return bytes;
}

Result<std::string> draw_svg(const Story& story) {
  using namespace paint;
  Type type;
  if (const Failure failure = type.failure()) return *failure;
  const Column column = lay_out(type, story);
  std::string bytes;
  const Canvas canvas(cairo_svg_surface_create_for_stream(append_to, &bytes, plot_width, height_of(column)),
                      type);
  cairo_svg_surface_set_document_unit(canvas.surface(), CAIRO_SVG_UNIT_PT);
  draw(canvas, column);
  if (const Failure failure = canvas.finish()) return *failure;
  return bytes;
}

}  // namespace jobcard
