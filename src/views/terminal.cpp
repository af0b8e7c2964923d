#include "views/terminal.hpp"

#include <langinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/printable.hpp"
#include "os/environment.hpp"

namespace jobcard {
namespace {

/// Which of `steps` + 1 levels a share from 0 to 1 is nearest to.
std::size_t level_of(double share, std::size_t steps) {
  return share > 0 ? static_cast<std::size_t>(std::lround(std::min(share, 1.0) * static_cast<double>(steps)))
                   : 0;
}

}  // namespace

TextStyle style_for(int descriptor) {
  const bool rich = ::isatty(descriptor) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb" &&
                    std::string_view(::nl_langinfo(CODESET)) == "UTF-8";
  return rich ? TextStyle::rich : TextStyle::plain;
}

std::string bold(const std::string& text, TextStyle style) {
  return style == TextStyle::rich ? "\033[1m" + text + "\033[0m" : text;
}

std::string section(const std::string& title, const std::string& scope, TextStyle style) {
  return "\n" + bold(title, style) + scope + "\n";
}

std::string bar(Figure percent, TextStyle style) {
  constexpr std::size_t cells = 10;
  const std::size_t filled = level_of(percent.value_or(0) / 100, cells);
  const std::string_view full = style == TextStyle::rich ? "█" : "#";
  const std::string_view empty = style == TextStyle::rich ? "░" : ".";
  std::string text;
  for (std::size_t cell = 0; cell < cells; ++cell) text += cell < filled ? full : empty;
  return text;
}

std::string sparkline(const std::vector<Figure>& values, double full, TextStyle style) {
  using Levels = std::array<std::string_view, 8>;
  const Levels levels = style == TextStyle::rich ? Levels{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}
                                                 : Levels{"_", ".", ":", "-", "=", "+", "*", "#"};
  std::string text;
  for (const Figure& value : values)
    text += value ? levels.at(level_of(*value / full, levels.size() - 1)) : " ";
  return text;
}

std::string wrapped(const std::string& lead, std::string_view text) {
  const std::size_t indent = columns_of(lead);
  std::string result = lead;
  for (std::size_t column = indent; !text.empty();) {
    const std::size_t gap = std::min(text.find_first_of(" ,"), text.size() - 1);
    const std::string_view word = text.substr(0, gap + 1);
    text.remove_prefix(word.size());
    if (column > indent && column + columns_of(word) - (word.back() == ' ' ? 1 : 0) > page_columns) {
      result.erase(result.find_last_not_of(' ') + 1);
      result.append("\n").append(indent, ' ');
      column = indent;
    }
    if (column == indent && word == " ") continue;
    result += word;
    column += columns_of(word);
  }
  result.erase(result.find_last_not_of(' ') + 1);
  return result + "\n";
}

TextTable::TextTable(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    left_aligned_.push_back(heading.starts_with('<'));
    if (left_aligned_.back()) heading.erase(0, 1);
  }
  rows_.push_back(std::move(headings));
}

std::vector<std::size_t> TextTable::widths() const {
  std::vector<std::size_t> widths(left_aligned_.size() - 1);
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      widths[column] = std::max(widths[column], columns_of(row[column]));
    }
  }
  return widths;
}

std::string TextTable::all_but_last(const std::vector<std::string>& row,
                                    const std::vector<std::size_t>& widths, std::string_view gap) const {
  std::string line;
  for (std::size_t column = 0; column + 1 < row.size(); ++column) {
    const std::string padding(widths[column] - columns_of(row[column]), ' ');
    line += left_aligned_[column] ? row[column] + padding : padding + row[column];
    line += gap;
  }
  return line;
}

std::string TextTable::lines() const {
  const std::vector<std::size_t> column_widths = widths();
  std::string result;
  for (const auto& row : rows_) result += all_but_last(row, column_widths, " ") + row.back() + "\n";
  return result;
}

std::string TextTable::text() const {
  const std::vector<std::size_t> column_widths = widths();
  // Columns stand two apart if that leaves the last some room.
  constexpr std::size_t last_column_room = 12;
  std::size_t roomy_columns = 2 + last_column_room;
  for (const std::size_t width : column_widths) roomy_columns += width + 2;
  const std::string gap = roomy_columns <= page_columns ? "  " : " ";

  std::string result;
  for (const auto& row : rows_) {
    std::string line = "  " + all_but_last(row, column_widths, gap);
    const std::size_t used = columns_of(line);
    if (used + columns_of(row.back()) > page_columns && used + 2 * last_column_room > page_columns) {
      result += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
      line.assign(last_column_room, ' ');
      if (&row != &rows_.front()) line += rows_.front().back() + " ";
    }
    result += wrapped(line, row.back());
  }
  return result;
}

}  // namespace jobcard
