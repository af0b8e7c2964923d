#include <cairo-pdf.h>

#include <algorithm>

#include "model/formatted.hpp"
#include "paint/paint.hpp"
#include "paint/parts.hpp"

namespace jobcard {
namespace paint {
namespace {

// A4.
constexpr Point page_size{595, 842};
constexpr Box type_area{48, 48, 499, 738};

/// The main tracks. Heat maps are most of the file, so only some have one: first those that show a finding.
std::vector<ShownTrack> choose_tracks(const Story& story) {
  constexpr std::size_t most_heat_cells = 125'000;
  std::vector<ShownTrack> tracks;
  for (const Track& track : story.tracks) {
    if (track.is_main) tracks.push_back({&track, false});
  }
  std::size_t cells = 0;
  for (const bool only_findings : {true, false}) {
    for (auto& [track, has_heat_map] : tracks) {
      const auto is_shown = [&id = track->id](const ShownFinding& finding) { return finding.chart == id; };
      if (has_heat_map || track->heat.rows.size() < 2 || cells + track->heat.cells.size() > most_heat_cells ||
          (only_findings && std::ranges::none_of(story.findings, is_shown)))
        continue;
      has_heat_map = true;
      cells += track->heat.cells.size();
    }
  }
  return tracks;
}

void add_time_section(Column& column, const Story& story) {
  const std::vector<ShownTrack> tracks = choose_tracks(story);
  column.add_section("Timelines", "timelines");
  column.add_text(story.no_tracks_because, body_style).stays_with_next = !tracks.empty();
  add_timelines(column, story, tracks, {.line = 46, .most_heat = 128});
  std::string others;
  for (const Track& track : story.tracks) {
    if (!track.is_main) others += " " + track.id;
  }
  if (!others.empty()) column.add_text("'jobcard plot -m' also draws:" + others, caption_style);
}

Column lay_out(Type& type, const Story& story) {
  Column column{type, type_area.width};
  add_heading(column, story, title_style);
  add_words(column, story);
  add_time_section(column, story);
  if (!story.placements.empty()) {
    column.add_section("Threads on CPUs", "placement");
    column
        .add_text("The share of its life that each thread ran on each CPU, by where it was at each sample.",
                  caption_style)
        .stays_with_next = true;
    column.add(4).stays_with_next = true;
  }
  for (const Placement& placement : story.placements) add_placement(column, placement);
  if (story.traffic.size > 0) {
    column.add_section("Traffic between ranks", "traffic");
    column.add_text(story.traffic.caption, caption_style).stays_with_next = true;
    add_traffic(column, story.traffic);
  }
  for (const Table& table : story.tables) add_table(column, table);
  return column;
}

struct Placed {
  const Block* block;
  double y;
  std::size_t page;  ///< From 1.
};

/// The height of a block and of those that it stays with.
double height_from(const std::vector<Block>& blocks, std::size_t at) {
  double height = blocks[at].height;
  for (; blocks[at].stays_with_next && at + 1 < blocks.size(); ++at) height += blocks[at + 1].height;
  return height;
}

std::vector<Placed> break_pages(const std::vector<Block>& blocks) {
  std::vector<Placed> all;
  std::size_t page = 1;
  double y = type_area.y;
  const auto place = [&](const Block& block) {
    all.push_back({&block, y, page});
    y += block.height;
  };
  for (std::size_t at = 0; at < blocks.size(); ++at) {
    const Block& block = blocks[at];
    const double together = height_from(blocks, at);
    const bool is_blank = !block.draw && block.link.empty();
    if (!is_blank && y + (together > type_area.height ? block.height : together) > type_area.bottom()) {
      ++page;
      y = type_area.y;
      if (block.heading) place(blocks[*block.heading]);
    }
    place(block);
  }
  return all;
}

/// Cairo parses the attributes of links, so they hold only numbers of ours.
class Document {
 public:
  Document(const Canvas& canvas, const Story& story, const Column& column)
      : canvas_(canvas), title_(title_of(story)), blocks_(break_pages(column.blocks)) {}

  void draw() const {
    cairo_pdf_surface_set_metadata(canvas_.surface(), CAIRO_PDF_METADATA_TITLE, title_.c_str());
    cairo_pdf_surface_set_metadata(canvas_.surface(), CAIRO_PDF_METADATA_CREATOR, "jobcard");
    for (std::size_t at = 0; at < blocks_.size(); ++at) {
      const auto& [block, y, page] = blocks_[at];
      draw_block(canvas_, *block, {type_area.x, y});
      if (!block->anchor.empty()) add_destination(at);
      if (!block->link.empty()) draw_link(block->link, y);
      if (at + 1 == blocks_.size() || blocks_[at + 1].page != page) end_page(page);
    }
  }

 private:
  void tag(const char* name, const std::string& attributes) const {
    cairo_tag_begin(canvas_.cairo(), name, attributes.c_str());
    cairo_tag_end(canvas_.cairo(), name);
  }

  void add_destination(std::size_t at) const {
    tag(CAIRO_TAG_DEST, formatted("name='at{}' x={:.0f} y={:.0f}", at, type_area.x, blocks_[at].y - 8));
    const cairo_pdf_outline_flags_t no_flags{};  // NOLINT(bugprone-invalid-enum-default-initialization)
    cairo_pdf_surface_add_outline(canvas_.surface(), CAIRO_PDF_OUTLINE_ROOT, blocks_[at].block->title.c_str(),
                                  formatted("dest='at{}'", at).c_str(), no_flags);
  }

  void draw_link(const std::string& anchor, double y) const {
    const auto target =
        std::ranges::find_if(blocks_, [&](const Placed& placed) { return placed.block->anchor == anchor; });
    if (target == blocks_.end()) return;
    const double x = type_area.x + finding_indent;
    const double width = canvas_.label(formatted("See: {}, page {}", target->block->title, target->page),
                                       {8, blue}, {x, y + 5});
    tag(CAIRO_TAG_LINK,
        formatted("dest='at{}' rect=[{:.0f} {:.0f} {:.0f} 11]", target - blocks_.begin(), x, y, width));
  }

  void end_page(std::size_t page) const {
    const double y = type_area.bottom() + 20;
    canvas_.label(title_, caption_style, {type_area.x, y}, Align::left, type_area.width - 100);
    canvas_.label(formatted("jobcard · page {} of {}", page, blocks_.back().page), caption_style,
                  {type_area.right(), y}, Align::right);
    cairo_show_page(canvas_.cairo());
  }

  const Canvas& canvas_;
  std::string title_;
  std::vector<Placed> blocks_;
};

}  // namespace
}  // namespace paint

Result<std::string> draw_pdf(const Story& story) {
  using namespace paint;
  Type type;
  if (const Failure failure = type.failure()) return *failure;
  const Column column = lay_out(type, story);
  std::string bytes;
  const Canvas canvas(cairo_pdf_surface_create_for_stream(append_to, &bytes, page_size.x, page_size.y), type);
  Document(canvas, story, column).draw();
  if (const Failure failure = canvas.finish()) return *failure;
  return bytes;
}

}  // namespace jobcard
