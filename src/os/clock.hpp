#pragma once

#include <algorithm>
#include <ctime>

#include "model/units.hpp"

namespace jobcard {

inline Reading read_clock_us(clockid_t clock) {
  timespec now{};
  if (::clock_gettime(clock, &now) != 0) return std::nullopt;
  return now.tv_sec * second_us + now.tv_nsec / 1000;
}

/// The clock for every duration and deadline: it never steps.
inline std::int64_t monotonic_us() { return read_clock_us(CLOCK_MONOTONIC).value_or(0); }
inline std::int64_t unix_time_us() { return read_clock_us(CLOCK_REALTIME).value_or(0); }
inline std::int64_t own_cpu_time_us() { return read_clock_us(CLOCK_PROCESS_CPUTIME_ID).value_or(0); }

/// A negative duration becomes zero.
inline timespec to_timespec(std::int64_t duration_us) {
  duration_us = std::max<std::int64_t>(duration_us, 0);
  return {duration_us / second_us, duration_us % second_us * 1000};
}

}  // namespace jobcard
