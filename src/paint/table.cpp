#include <algorithm>
#include <numeric>

#include "paint/mosaic.hpp"
#include "paint/parts.hpp"

namespace jobcard::paint {
namespace {

constexpr Style cell_style{7.5};
constexpr Style heading_style{7, ink, Face::bold};
constexpr double row_height = 11;
constexpr double bar_width = 70;

double indent_of(const Table::Row& row) {
  return 8 * static_cast<double>(std::min<std::size_t>(row.depth, 12));
}

std::optional<std::size_t> find_column(const Table& table, std::string_view heading) {
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    if (table.columns[at].heading == heading) return at;
  }
  return std::nullopt;
}

class Grid {
 public:
  Grid(Column& column, const Table& table)
      : table_(table), share_(find_column(table, "Share")), self_(find_column(table, "Self")) {
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      double widest = column.type.width(table.columns[at].heading, heading_style);
      for (const Table::Row& row : table.rows)
        widest = std::max(widest,
                          column.type.width(row.cells[at].text, cell_style) + (at == 0 ? indent_of(row) : 0));
      widths_.push_back(std::ceil(widest) + 1);
    }
    const double room = column.width - (share_ ? bar_width : 0);
    const auto gaps = static_cast<double>(widths_.size() - (share_ ? 0 : 1));
    const auto used = [&] { return std::accumulate(widths_.begin(), widths_.end(), 0.0); };
    // The widest gives way, which is always one of names.
    while (used() + 7 * gaps > room) *std::ranges::max_element(widths_) -= 1;
    gap_ = std::min((room - used()) / std::max(gaps, 1.0), 30.0);
    width_ = snapped(used() + gap_ * gaps + (share_ ? bar_width : 0));
  }

  void draw_heading(const Canvas& canvas) const {
    draw_texts(canvas, heading_style, 0, [&](std::size_t at) { return table_.columns[at].heading; });
    canvas.rule({0, row_height}, {width_, row_height}, {faint_ink});
    if (!share_ || !self_) return;
    Point right{width_, row_height / 2};
    add_key(canvas, right, "inside", [&](Box box) { canvas.fill(box, sky_blue); });
    add_key(canvas, right, "self", [&](Box box) { canvas.fill(box, blue); });
  }

  void draw_row(const Canvas& canvas, std::size_t position) const {
    const Table::Row& row = table_.rows[position];
    if (position % 2 == 1) canvas.fill({0, 0, width_, row_height}, wash);
    draw_texts(canvas, cell_style, indent_of(row), [&](std::size_t at) { return row.cells[at].text; });
    for (const auto& [at, colour] : {std::pair{share_, self_ ? sky_blue : blue}, {self_, blue}}) {
      if (const Figure percent = share_ && at ? row.cells[*at].value : std::nullopt)
        canvas.fill({width_ - bar_width, 2.5, bar_width * std::clamp(*percent / 100, 0.0, 1.0), 6}, colour);
    }
  }

 private:
  void draw_texts(const Canvas& canvas, const Style& style, double indent, const auto& text_of) const {
    double x = 0;
    for (std::size_t at = 0; at < widths_.size(); ++at) {
      const double skipped = at == 0 ? std::min(indent, widths_[at] / 2) : 0;
      const bool is_number = table_.columns[at].is_number;
      canvas.label(text_of(at), style, {x + (is_number ? widths_[at] : skipped), row_height / 2},
                   is_number ? Align::right : Align::left, widths_[at] - skipped);
      x += widths_[at] + gap_;
    }
  }

  const Table& table_;
  std::optional<std::size_t> share_;  ///< The columns that are drawn as a bar too.
  std::optional<std::size_t> self_;
  std::vector<double> widths_;
  double gap_;
  double width_;
};

}  // namespace

void add_table(Column& column, const Table& table) {
  const auto grid = std::make_shared<const Grid>(column, table);
  column.add_section(table.title, table.id);
  column.add_text(table.caption, caption_style).stays_with_next = true;
  const std::size_t heading = column.blocks.size();
  column.add(row_height + 1, [grid](const Canvas& canvas) { grid->draw_heading(canvas); }).stays_with_next =
      true;
  for (std::size_t at = 0; at < table.rows.size(); ++at) {
    Block& block = column.add(row_height, [grid, at](const Canvas& canvas) { grid->draw_row(canvas, at); });
    block.heading = heading;
    // No page begins or ends with only a few rows.
    const std::size_t left = table.rows.size() - 1 - at;
    block.stays_with_next = left > 0 && (at < 4 || left < 4);
  }
}

}  // namespace jobcard::paint
