#pragma once
// Colours that stay apart with every kind of colour blindness.

#include <cstdint>

namespace jobcard::paint {

struct Colour {
  std::uint32_t rgb = 0;
  double opacity = 1;
};

inline constexpr Colour paper{0xffffff};
inline constexpr Colour ink{0x1a1a1a};
inline constexpr Colour faint_ink{0x5c5c5c};
inline constexpr Colour frame_grey{0xa6a6a6};
inline constexpr Colour rule_grey{0xdedede};
inline constexpr Colour wash{0xf2f2f2};

// Okabe and Ito's.
inline constexpr Colour blue{0x0072b2};
inline constexpr Colour sky_blue{0x56b4e9};
inline constexpr Colour orange{0xe69f00};
inline constexpr Colour vermilion{0xd55e00};

constexpr Colour thinned(Colour colour, double opacity) { return {colour.rgb, opacity}; }

/// From dark violet at 0 to yellow at 1.
Colour viridis(double share);

}  // namespace jobcard::paint
