#pragma once
// Turning what drivers give into what `Gpu::read` promises.

#include <cmath>
#include <utility>

#include "model/hardware_records.hpp"

namespace jobcard {

inline constexpr std::int64_t all_the_time_millipercent = 100'000;

inline Reading scaled(Reading value, std::int64_t factor, std::int64_t divisor = 1) {
  std::int64_t product = 0;
  if (!value || __builtin_mul_overflow(*value, factor, &product)) return std::nullopt;
  return product / divisor;
}

/// Drivers give all ones, a negative number or NaN for what they do not know.
inline Reading known(std::uint64_t value) { return value >> 62 == 0 ? Reading(value) : std::nullopt; }
inline Reading rounded(double value) {
  return value >= 0 && value < 1e18 ? Reading(std::llround(value)) : std::nullopt;
}
inline Reading positive(Reading value) { return value > 0 ? value : std::nullopt; }

inline Reading from_percent(Reading percent) {
  return percent >= 0 && percent <= 100 ? scaled(percent, 1000) : std::nullopt;
}

/// `part` of `whole`, in millipercent. Two counters are never read at one instant, so a little over is all of
/// it; far over, one of them is wrong.
inline Reading share(Reading part, Reading whole) {
  if (!part || !(whole > 0)) return std::nullopt;
  const double ratio = static_cast<double>(*part) / static_cast<double>(*whole);
  return ratio > 1.25 ? std::nullopt : rounded(std::min(ratio, 1.0) * all_the_time_millipercent);
}

/// A driver's counter, which may wrap or start again.
class DriverCounter {
 public:
  DriverCounter() = default;
  explicit DriverCounter(std::int64_t wraps_at) : range_(wraps_at) {}

  /// The rise since the last call. Unknown unless both values are, and after a reset.
  Reading rise(Reading value) {
    const Reading before = std::exchange(last_, value);
    if (!value || !before) return std::nullopt;
    if (*value >= *before) return *value - *before;
    const std::int64_t around = range_ - *before + *value;
    return *before < range_ && around < range_ / 2 ? Reading(around) : std::nullopt;
  }

  /// The sum of its rises, which never falls.
  Reading total(Reading value) {
    if (!value) return std::nullopt;
    add_known(total_, rise(value).value_or(0));
    return total_;
  }

 private:
  std::int64_t range_ = 0;
  Reading last_;
  Reading total_;
};

/// Why a GPU is slower than it could be, in words that are the same for every vendor.
struct Throttling {
  bool power = false;
  bool current = false;
  bool heat = false;
  bool hardware = false;  ///< A signal from outside the chip, such as the power supply's brake.

  [[nodiscard]] std::string causes() const {
    std::string words;
    for (const auto& [holds, word] :
         {std::pair{power, "power"}, {current, "current"}, {heat, "heat"}, {hardware, "hardware"}}) {
      if (holds) words.append(words.empty() ? "" : ",").append(word);
    }
    return words;
  }

  /// After the utilization. An idle GPU loses no speed, and some raise a flag whenever they are idle.
  void note_in(GpuRecord& record) const {
    record.throttle_causes = record.utilization_millipercent == 0 ? "" : causes();
    record.throttled_millipercent = record.throttle_causes.empty() ? 0 : all_the_time_millipercent;
  }
};

}  // namespace jobcard
