#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "model/formatted.hpp"

namespace jobcard {

/// HTML in the making. Only a pattern, which is a literal, is markup: all text put into it is escaped.
class Markup {
 public:
  template <class... Parts>
  void add(fmt::format_string<std::conditional_t<std::is_arithmetic_v<Parts>, Parts, std::string>...> pattern,
           const Parts&... parts) {
    html_ += formatted(pattern, escaped(parts)...);
  }

  /// Nothing if `text` is empty.
  void add_if(fmt::format_string<std::string> pattern, std::string_view text) {
    if (!text.empty()) add(pattern, text);
  }

  /// For <script> and <style>, in which entities mean nothing.
  void add_verbatim(std::string_view text) { html_ += text; }

  std::string finish() { return std::move(html_); }

 private:
  template <class Number>
    requires std::is_arithmetic_v<Number>
  static Number escaped(Number number) {
    return number;
  }

  static std::string escaped(std::string_view text) {
    std::string safe;
    for (const char letter : text) {
      if (letter == '<' || letter == '>' || letter == '&' || letter == '"')
        safe += formatted("&#{};", int{letter});
      else
        safe += letter;
    }
    return safe;
  }

  std::string html_;
};

}  // namespace jobcard
