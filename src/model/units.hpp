#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/result.hpp"

namespace jobcard {

/// A figure that may be unknown. Unknown is never stored as zero.
using Reading = std::optional<std::int64_t>;

/// Adds what is known; the sum stays unknown until something is.
inline void add_known(Reading& sum, Reading more) {
  constexpr std::int64_t bound = std::int64_t{1} << 61;  // Absurd input must not overflow.
  if (more) sum = std::clamp(sum.value_or(0), -bound, bound) + std::clamp(*more, -bound, bound);
}

inline constexpr std::int64_t kibibyte = 1024;
inline constexpr std::int64_t mebibyte = 1024 * kibibyte;
inline constexpr std::int64_t millisecond_us = 1000;
inline constexpr std::int64_t second_us = 1000 * millisecond_us;
inline constexpr std::int64_t hour_us = 3600 * second_us;

constexpr double to_seconds(std::int64_t microseconds) { return static_cast<double>(microseconds) / 1e6; }

/// Slurm's `--mem` syntax: a whole number of MiB, or one with K, M, G or T. Gives bytes.
Result<std::int64_t> parse_memory_request(std::string_view text);

/// Slurm's `--time` syntax: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. Gives microseconds.
/// No limit (0, UNLIMITED, INFINITE) gives 0.
Result<std::int64_t> parse_time_request(std::string_view text);

}  // namespace jobcard
