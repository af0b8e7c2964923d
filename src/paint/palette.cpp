#include "paint/palette.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace jobcard::paint {

Colour viridis(double share) {
  constexpr auto stops = std::to_array<std::uint32_t>(
      {0x440154, 0x482878, 0x3e4989, 0x31688e, 0x26828e, 0x1f9e89, 0x35b779, 0x6ece58, 0xb5de2b, 0xfde725});
  const double place = std::clamp(share, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Colour mixed;
  for (const unsigned shift : {0U, 8U, 16U}) {
    const double channel = std::lerp(stops.at(below) >> shift & 0xffU, stops.at(below + 1) >> shift & 0xffU,
                                     place - static_cast<double>(below));
    mixed.rgb |= static_cast<std::uint32_t>(std::lround(channel)) << shift;
  }
  return mixed;
}

}  // namespace jobcard::paint
