#include "paint/column.hpp"

#include <cmath>

namespace jobcard::paint {

Block& Column::add(double height, std::function<void(const Canvas&)> draw) {
  return blocks.emplace_back(Block{std::ceil(height), std::move(draw)});
}

Block& Column::add_text(std::string text, const Style& style, double indent) {
  constexpr int most_lines = 40;
  if (text.empty()) return add(0);
  const double room = width - indent;
  const double height = type.height(text, style, room, most_lines) + style.size / 3;
  return add(height, [=, words = std::move(text)](const Canvas& canvas) {
    canvas.paragraph(words, style, {indent, 0}, room, most_lines);
  });
}

void Column::add_section(const std::string& title, const std::string& anchor) {
  add(12);
  Block& block = add(22, [title, right = width](const Canvas& canvas) {
    canvas.label(title, section_style, {0, 7});
    canvas.rule({0, 16}, {right, 16}, {rule_grey});
  });
  block.stays_with_next = true;
  block.anchor = anchor;
  block.title = title;
}

void draw_block(const Canvas& canvas, const Block& block, Point at) {
  if (!block.draw) return;
  cairo_save(canvas.cairo());
  cairo_translate(canvas.cairo(), at.x, at.y);
  block.draw(canvas);
  cairo_restore(canvas.cairo());
}

}  // namespace jobcard::paint
