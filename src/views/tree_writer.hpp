#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/figure.hpp"

namespace jobcard {

/// Appends one field that stays text in a spreadsheet.
void append_csv_text(std::string& text, std::string_view value);

/// Writes nested values as they come, so that a million jobs or threads need no tree in memory.
class TreeWriter {
 public:
  enum class Shape : std::uint8_t {
    json,        ///< Two levels indented, and each row of a list on one line: good for eyes and for grep.
    json_line,   ///< All on one line.
    csv_header,  ///< The names of the single values, as `section.key`. Lists are left out.
    csv_row,
  };

  explicit TreeWriter(Shape shape) : shape_(shape) { open("", '{'); }

  /// Keys are ours and need no escaping. Inside a list they are ignored. Empty text is unknown.
  void put(std::string_view key, Reading value);
  void put(std::string_view key, Figure value);
  void put(std::string_view key, const std::string& value);
  void put_name(std::string_view key, const std::string& value);  ///< May be empty.
  void put_flag(std::string_view key, bool value);
  void put_cpus(std::string_view key, const std::string& cpu_list);
  void put_texts(std::string_view key, const std::vector<std::string>& texts) {
    list(key, [&] {
      for (const std::string& text : texts) put("", text);
    });
  }
  void put_unknown(std::string_view key) { put(key, Reading()); }

  template <class Fill>
  void object(std::string_view key, const Fill& fill) {
    open(key, '{');
    fill();
    close();
  }

  /// `fill` may be left uncalled.
  template <class Fill>
  void list(std::string_view key, const Fill& fill) {
    if (is_csv()) return;
    open(key, '[');
    fill();
    close();
  }

  template <class Rows, class Fill>
  void rows(std::string_view key, const Rows& items, const Fill& fill) {
    list(key, [&] {
      for (const auto& item : items) object("", [&] { fill(item); });
    });
  }

  std::string finish();

 private:
  struct Level {
    std::string_view key;
    char bracket;
    bool empty;
  };

  [[nodiscard]] bool is_csv() const { return shape_ == Shape::csv_header || shape_ == Shape::csv_row; }
  /// False if no value is to follow.
  bool begin(std::string_view key);
  void open(std::string_view key, char bracket);
  void close();

  Shape shape_;
  std::string text_;
  std::vector<Level> levels_;
};

}  // namespace jobcard
