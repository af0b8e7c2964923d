#include "annotate/text_table.hpp"

#include <algorithm>
#include <cstdint>

#include "model/printable.hpp"

namespace jobcard {
namespace {

constexpr std::size_t least_name_columns = 4;

bool continues_letter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// `text` is printable, and wider than `columns`. Both ends stay, since long names often share one of them.
std::string without_middle(std::string_view text, std::size_t columns) {
  const std::size_t end_columns = columns / 2 - 1;
  std::string head = printable(text, end_columns + 1);
  std::size_t tail_start = text.size();
  for (std::size_t start = text.size(); start-- > 0;) {
    if (continues_letter(text[start])) continue;
    if (columns_of(text.substr(start)) > end_columns) break;
    tail_start = start;
  }
  return head.append(1, '~').append(text.substr(tail_start));
}

}  // namespace

TextTable::TextTable(std::vector<std::string> headings, std::size_t most_name_columns)
    : rows_{std::move(headings)},
      most_name_columns_(most_name_columns == 0 ? SIZE_MAX
                                                : std::max(most_name_columns, least_name_columns)) {}

void TextTable::add_named_row(std::string_view name, std::size_t depth) {
  const std::size_t indent = std::min(2 * depth, most_name_columns_ - least_name_columns);
  const std::size_t room = most_name_columns_ - indent;
  const std::string text = printable(name);
  rows_.push_back({std::string(indent, ' ') + (columns_of(text) > room ? without_middle(text, room) : text)});
  has_names_ = true;
}

void TextTable::add_decimal(double value) { rows_.back().push_back(std::to_string(value)); }
void TextTable::add_whole(double value) {
  rows_.back().push_back(std::to_string(static_cast<std::int64_t>(value)));
}

std::string TextTable::text() const {
  std::vector<std::size_t> widths(rows_.front().size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], columns_of(row[column]));
  }
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::size_t padding = widths[column] - columns_of(row[column]);
      const bool is_left = &row == &rows_.front() || (column == 0 && has_names_);
      text.append(is_left ? 0 : padding, ' ').append(row[column]).append(is_left ? padding + 1 : 1, ' ');
    }
    text += '\n';
  }
  return text;
}

}  // namespace jobcard
