#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jobcard {

/// A table as Caliper lays it out: headings to the left, numbers to the right, and a blank after every cell.
/// It needs a TextLocale.
class TextTable {
 public:
  /// Names wider than `most_name_columns` lose their middle; 0 is no limit.
  TextTable(std::vector<std::string> headings, std::size_t most_name_columns);

  /// Starts a row with a name, indented to its depth in a tree.
  void add_named_row(std::string_view name, std::size_t depth = 0);
  /// Starts a row that is all numbers.
  void add_row() { rows_.emplace_back(); }
  void add_decimal(double value);
  void add_whole(double value);

  [[nodiscard]] std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;  ///< The headings are the first.
  std::size_t most_name_columns_;
  bool has_names_ = false;
};

}  // namespace jobcard
