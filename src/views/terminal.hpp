#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"

namespace jobcard {

inline constexpr std::size_t page_columns = 80;

enum class TextStyle : std::uint8_t { plain, rich };

/// Rich only on a UTF-8 terminal, and without NO_COLOR. The locale must have been set.
TextStyle style_for(int descriptor);

std::string bold(const std::string& text, TextStyle style);

/// A blank line and a heading.
std::string section(const std::string& title, const std::string& scope, TextStyle style);

/// Ten cells. Over 100% it is full.
std::string bar(Figure percent, TextStyle style);

/// One cell per value, from 0 to `full`. An unknown value leaves a gap.
std::string sparkline(const std::vector<Figure>& values, double full, TextStyle style);

/// `text` after `lead`, broken at blanks or commas to fit the page, with later lines indented as far.
std::string wrapped(const std::string& lead, std::string_view text);

/// Columns as wide as their content. The last is wrapped, or moves to a line of its own.
class TextTable {
 public:
  /// A heading that starts with '<' makes its column left-aligned.
  explicit TextTable(std::vector<std::string> headings);

  void add_row(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  /// A line across the table, which does not affect its columns.
  void add_caption(std::string caption) { rows_.push_back({std::move(caption)}); }
  [[nodiscard]] std::string text() const;
  /// Each row on one line, however long, and without a margin.
  [[nodiscard]] std::string lines() const;

 private:
  [[nodiscard]] std::vector<std::size_t> widths() const;
  [[nodiscard]] std::string all_but_last(const std::vector<std::string>& row,
                                         const std::vector<std::size_t>& widths, std::string_view gap) const;

  std::vector<bool> left_aligned_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace jobcard
