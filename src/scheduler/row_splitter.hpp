#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/columns.hpp"

namespace jobcard {

/// Reads rows under one header line. sacct escapes nothing, so a row may have more pieces than there
/// are columns; the surplus then goes to the free text, wherever that leaves every typed column valid.
class RowSplitter {
 public:
  /// Nothing unless `line` is a header with a JobID column. Its separator is whatever stands between names.
  static std::optional<RowSplitter> from_header(std::string_view line);

  enum class Outcome : std::uint8_t { read, too_few_pieces, unreadable };

  /// After `read`, `bad_values` names any cell that had to be left unknown.
  Outcome split(std::string_view line, AccountingRow& row, std::string& bad_values);

  [[nodiscard]] std::size_t column_count() const { return columns_.size(); }

 private:
  void cut(std::string_view line);
  bool cut_quoted(std::string_view line);
  [[nodiscard]] std::string_view joined(std::size_t first, std::size_t end) const;
  using Share = std::optional<std::size_t>;
  [[nodiscard]] Share surplus_for(std::size_t column, std::size_t before,
                                  const std::vector<Share>& next) const;
  bool place_surplus();
  Outcome fill(AccountingRow& row, std::string& bad_values) const;

  std::string separator_;
  bool ends_in_separator_ = false;
  std::vector<const Column*> columns_;
  std::vector<std::string_view> pieces_;
  std::string unquoted_;
};

}  // namespace jobcard
