#pragma once
// Splitting kernel and scheduler text without allocating.

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>

#include "model/units.hpp"

namespace jobcard {

constexpr bool is_blank(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\n' || letter == '\r';
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Removes and returns the text before the next `separator`, which is dropped.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

/// Removes and returns the next run of non-blank characters; empty at the end.
constexpr std::string_view take_word(std::string_view& text) {
  std::size_t begin = 0;
  while (begin < text.size() && is_blank(text[begin])) ++begin;
  std::size_t end = begin;
  while (end < text.size() && !is_blank(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return word;
}

constexpr void skip_words(std::string_view& text, int count) {
  for (; count > 0; --count) take_word(text);
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return value;
}

inline Reading parse_integer(std::string_view text) { return parse_number<std::int64_t>(text); }
inline Reading take_integer(std::string_view& text) { return parse_integer(take_word(text)); }

/// The rest of the line whose first word is `key`, as in /proc/meminfo or memory.stat.
constexpr std::optional<std::string_view> find_line(std::string_view text, std::string_view key) {
  for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    std::string_view rest = text.substr(at + key.size());
    const bool starts_line = at == 0 || text[at - 1] == '\n';
    if (starts_line && !rest.empty() && is_blank(rest.front())) return trim(take_until(rest, '\n'));
  }
  return std::nullopt;
}

/// The number after `key`, times `factor`.
inline Reading find_integer(std::string_view text, std::string_view key, std::int64_t factor = 1) {
  auto line = find_line(text, key);
  const Reading number = line ? take_integer(*line) : std::nullopt;
  std::int64_t product = 0;
  if (!number || __builtin_mul_overflow(*number, factor, &product)) return std::nullopt;
  return product;
}

inline std::string upper_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result)
    letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return result;
}

/// Whether `word` is one of the `separator`-joined items of `list`.
constexpr bool list_contains(std::string_view list, std::string_view word, char separator = ',') {
  while (!list.empty()) {
    if (take_until(list, separator) == word) return true;
  }
  return false;
}

}  // namespace jobcard
