#pragma once
// Records as columns of differences. docs/recording-format.md has the layout.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/catalogue.hpp"

namespace jobcard {

/// Which figure of a stretch of time a table holds. Stored, so the numbers never change.
enum class Statistic : std::uint8_t { latest = 0, minimum = 1, mean = 2, maximum = 3 };

inline constexpr std::size_t most_rows_per_table = 1U << 18;
inline constexpr std::size_t longest_text_bytes = 1U << 15;

/// Builds a table from its columns.
class TableEncoder {
 public:
  TableEncoder(Scope scope, Statistic statistic, std::size_t rows);

  void begin_column(std::uint8_t id, bool is_text);
  void add(const Reading& number);
  void add(const std::string& text);
  /// Forgets the column if nothing in it was known.
  void end_column();
  void append_to(std::string& payload) const;

 private:
  std::string bytes_;
  std::size_t column_begin_ = 0;
  bool anything_known_ = false;
  std::uint64_t previous_number_ = 0;
  std::string_view previous_text_;
};

/// Takes a payload apart. After any malformed part `failed` holds, and it yields nothing more.
class TableDecoder {
 public:
  explicit TableDecoder(std::string_view payload) : payload_(payload) {}

  bool next_table();
  [[nodiscard]] Scope scope() const { return scope_; }
  [[nodiscard]] Statistic statistic() const { return statistic_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }

  bool next_column();
  [[nodiscard]] std::uint64_t column_id() const { return column_tag_ / 2; }
  [[nodiscard]] bool column_is_text() const { return column_tag_ % 2 == 1; }
  Reading number();
  std::string_view text();

  [[nodiscard]] bool failed() const { return failed_; }

 private:
  std::uint64_t take_varint(std::string_view& bytes);
  std::string_view take_bytes(std::string_view& bytes, std::uint64_t count);

  std::string_view payload_;
  std::string_view table_;
  Scope scope_ = Scope::run;
  Statistic statistic_{};
  std::size_t rows_ = 0;
  std::uint64_t column_tag_ = 0;
  std::uint64_t previous_number_ = 0;
  std::string_view previous_text_;
  // A few bytes can stand for many rows or much text; these bound what one payload may unfold into.
  std::size_t rows_left_ = 4 * most_rows_per_table;
  std::size_t text_bytes_left_ = std::size_t{1} << 28;
  bool failed_ = false;
};

/// Minimum and maximum tables hold only the keys and levels.
template <class Record>
void encode_table(std::string& payload, std::span<const Record> rows,
                  Statistic statistic = Statistic::latest) {
  const bool levels_only = statistic == Statistic::minimum || statistic == Statistic::maximum;
  while (!rows.empty()) {
    const auto part = rows.first(std::min(rows.size(), most_rows_per_table));
    rows = rows.subspan(part.size());
    TableEncoder table(Catalogue<Record>::scope, statistic, part.size());
    for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
      if (levels_only && metric.over_time != Reduce::key && metric.over_time != Reduce::level) continue;
      table.begin_column(metric.id, metric.text != nullptr);
      for (const Record& row : part) {
        if (metric.text != nullptr) {
          table.add(row.*metric.text);
        } else {
          table.add(row.*metric.number);
        }
      }
      table.end_column();
    }
    table.append_to(payload);
  }
}

/// Appends the decoder's current table to `rows`, if it is of that scope and statistic.
/// Columns of a later release are passed over.
template <class Record>
void decode_table(TableDecoder& table, std::vector<Record>& rows, Statistic statistic = Statistic::latest) {
  if (table.scope() != Catalogue<Record>::scope || table.statistic() != statistic) return;
  rows.resize(rows.size() + table.rows());
  const std::span<Record> added = std::span(rows).last(table.rows());
  while (table.next_column()) {
    Reading Record::* number = nullptr;
    std::string Record::* text = nullptr;
    for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
      if (metric.id != table.column_id()) continue;
      number = metric.number;
      text = metric.text;
    }
    for (Record& row : added) {
      if (table.column_is_text()) {
        const std::string_view value = table.text();
        if (text != nullptr) row.*text = value;
      } else {
        const Reading value = table.number();
        if (number != nullptr) row.*number = value;
      }
    }
  }
}

}  // namespace jobcard
