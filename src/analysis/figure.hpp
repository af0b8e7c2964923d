#pragma once

#include <algorithm>
#include <optional>

#include "model/units.hpp"

namespace jobcard {

/// A derived figure that may be unknown.
using Figure = std::optional<double>;

inline Figure as_figure(Reading reading) {
  return reading ? Figure(static_cast<double>(*reading)) : std::nullopt;
}
inline Figure as_seconds(Reading microseconds) {
  return microseconds ? Figure(to_seconds(*microseconds)) : std::nullopt;
}

/// These are known if both arguments are, and a divisor is above zero.
inline Figure product(Figure left, Figure right) {
  return left && right ? Figure(*left * *right) : std::nullopt;
}
inline Figure ratio(Figure part, Figure whole) {
  return part && whole > Figure(0) ? Figure(*part / *whole) : std::nullopt;
}
inline Figure percent_of(Figure part, Figure whole) { return product(ratio(part, whole), 100); }

/// Adds what is known; the sum stays unknown until something is.
inline void add_known(Figure& sum, Figure more) {
  if (more) sum = sum.value_or(0) + *more;
}

}  // namespace jobcard
