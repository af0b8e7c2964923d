#include "views/tree_writer.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/cpu_set.hpp"
#include "model/printable.hpp"

namespace jobcard {
namespace {

constexpr std::size_t indented_levels = 2;

void append_json_text(std::string& text, const std::string& value) {
  const bool plain = std::ranges::all_of(
      value, [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; });
  // Names from /proc are bytes, which need not be UTF-8.
  text += plain ? '"' + value + '"'
                : nlohmann::json(value).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace

void append_csv_text(std::string& text, std::string_view value) {
  // A spreadsheet would run text that starts like a formula.
  const std::string safe = printable(value);
  const std::size_t first = safe.find_first_not_of(' ');
  text += first != std::string::npos && std::string_view("=+-@").contains(safe[first]) ? "\"'" : "\"";
  for (const char letter : safe) text.append(letter == '"' ? 2 : 1, letter);
  text += '"';
}

bool TreeWriter::begin(std::string_view key) {
  Level& level = is_csv() ? levels_.front() : levels_.back();
  if (!std::exchange(level.empty, false)) text_ += ',';
  if (shape_ == Shape::csv_header) {
    for (const Level& above : levels_) text_.append(above.key).append(above.key.empty() ? "" : ".");
    text_ += key;
  }
  if (is_csv()) return shape_ == Shape::csv_row;
  const bool indented = shape_ == Shape::json && levels_.size() <= indented_levels;
  if (indented) text_.append("\n").append(2 * levels_.size(), ' ');
  if (level.bracket == '{') text_.append("\"").append(key).append(indented ? "\": " : "\":");
  return true;
}

void TreeWriter::open(std::string_view key, char bracket) {
  if (!is_csv()) {
    if (!levels_.empty()) begin(key);
    text_ += bracket;
  }
  levels_.push_back({key, bracket, true});
}

void TreeWriter::close() {
  const Level level = levels_.back();
  levels_.pop_back();
  if (is_csv()) return;
  if (shape_ == Shape::json && levels_.size() < indented_levels && !level.empty)
    text_.append("\n").append(2 * levels_.size(), ' ');
  text_ += level.bracket == '{' ? '}' : ']';
}

std::string TreeWriter::finish() {
  close();
  if (shape_ != Shape::json_line) text_ += '\n';
  return std::move(text_);
}

void TreeWriter::put(std::string_view key, Reading value) {
  if (!begin(key)) return;
  if (value) fmt::format_to(std::back_inserter(text_), FMT_COMPILE("{}"), *value);
  if (!value && !is_csv()) text_ += "null";
}

void TreeWriter::put(std::string_view key, Figure value) {
  if (!value || !std::isfinite(*value * 1e6)) return put_unknown(key);
  if (begin(key))
    fmt::format_to(std::back_inserter(text_), FMT_COMPILE("{}"), std::round(*value * 1e6) / 1e6);
}

void TreeWriter::put(std::string_view key, const std::string& value) {
  value.empty() ? put_unknown(key) : put_name(key, value);
}

void TreeWriter::put_name(std::string_view key, const std::string& value) {
  if (begin(key)) is_csv() ? append_csv_text(text_, value) : append_json_text(text_, value);
}

void TreeWriter::put_flag(std::string_view key, bool value) {
  if (begin(key)) text_ += value ? "true" : "false";
}

void TreeWriter::put_cpus(std::string_view key, const std::string& cpu_list) {
  if (is_csv()) return put_name(key, cpu_list);
  list(key, [&] {
    for (const int cpu : CpuSet::parse(cpu_list).members()) put("", Reading(cpu));
  });
}

}  // namespace jobcard
