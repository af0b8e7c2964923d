#pragma once
// Text in any script. It is never read as markup.

#include <pango/pango.h>

#include <memory>
#include <string_view>

#include "model/result.hpp"
#include "paint/palette.hpp"

namespace jobcard::paint {

enum class Face : std::uint8_t { plain, bold, code };

struct Style {
  double size = 9;  ///< In points, as are all lengths.
  Colour colour = ink;
  Face face = Face::plain;
};

inline constexpr Style title_style{16, ink, Face::bold};
inline constexpr Style section_style{11.5, ink, Face::bold};
inline constexpr Style chart_title_style{8.5, ink, Face::bold};
inline constexpr Style body_style{8.5};
inline constexpr Style caption_style{7, faint_ink};
inline constexpr Style tick_style{6.5, faint_ink};

class Type {
 public:
  Type();

  /// Says so if the machine has no font.
  [[nodiscard]] Failure failure() const;
  /// Lays `text` out in at most `lines` lines, and shortens it if it needs more. Valid until the next call.
  PangoLayout* set(std::string_view text, const Style& style, double room, int lines);
  double width(std::string_view text, const Style& style);
  double height(std::string_view text, const Style& style, double room, int lines);

 private:
  std::unique_ptr<PangoContext, void (*)(void*)> context_;
  std::unique_ptr<PangoLayout, void (*)(void*)> layout_;
};

}  // namespace jobcard::paint
