#include "model/printable.hpp"

#include <cwchar>

namespace jobcard {
namespace {

struct Glyph {
  std::string_view bytes;
  std::size_t columns;
};

bool reorders_text(wchar_t letter) {
  return (letter >= 0x202A && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
}

Glyph take_glyph(std::string_view& text) {
  std::mbstate_t state{};
  wchar_t letter = static_cast<unsigned char>(text.front());
  std::size_t size = letter < 0x80 ? 1 : std::mbrtowc(&letter, text.data(), text.size(), &state);
  const int columns = size <= text.size() && letter != 0 && !reorders_text(letter) ? ::wcwidth(letter) : -1;
  if (size > text.size()) size = 1;
  const std::string_view bytes = text.substr(0, size);
  text.remove_prefix(size);
  return columns < 0 ? Glyph{"?", 1} : Glyph{bytes, static_cast<std::size_t>(columns)};
}

}  // namespace

std::string printable(std::string_view text, std::size_t most_columns) {
  const bool too_wide = most_columns != SIZE_MAX && columns_of(text) > most_columns;
  std::string result;
  for (std::size_t columns = 0; !text.empty();) {
    const Glyph glyph = take_glyph(text);
    columns += glyph.columns;
    if (too_wide && columns >= most_columns) return result + '~';
    result += glyph.bytes;
  }
  return result;
}

std::size_t columns_of(std::string_view text) {
  std::size_t columns = 0;
  while (!text.empty()) columns += take_glyph(text).columns;
  return columns;
}

}  // namespace jobcard
