#pragma once
// A picture is blocks, one below another. A plot has them on one surface, and a PDF breaks them into pages.

#include <functional>
#include <optional>
#include <vector>

#include "paint/canvas.hpp"

namespace jobcard::paint {

struct Block {
  double height = 0;
  std::function<void(const Canvas&)> draw{};  ///< From its own top left corner. Empty for blank space.
  bool stays_with_next = false;
  std::optional<std::size_t> heading{};  ///< The block to repeat above it at the top of a page.
  std::string anchor{};                  ///< What findings and the outline call the chart that starts here.
  std::string title{};                   ///< Its name in the outline.
  std::string link{};                    ///< The anchor that it refers to. The PDF writes its text.
};

/// Blocks refer to the story, which must outlive them.
struct Column {
  Type& type;
  double width;
  std::vector<Block> blocks{};

  /// The reference holds until the next block is added.
  Block& add(double height, std::function<void(const Canvas&)> draw = {});
  /// Of empty text, a block without height.
  Block& add_text(std::string text, const Style& style, double indent = 0);
  void add_section(const std::string& title, const std::string& anchor);
};

void draw_block(const Canvas& canvas, const Block& block, Point at);

}  // namespace jobcard::paint
