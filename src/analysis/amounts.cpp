#include "analysis/amounts.hpp"

#include <array>
#include <cmath>

#include "model/formatted.hpp"

namespace jobcard {
namespace {

std::string three_digits(double value) {
  const int decimals = value < 9.995 ? 2 : static_cast<int>(value < 99.95);
  return formatted("{:.{}f}", value, decimals);
}

}  // namespace

std::string format_duration(Figure seconds) {
  if (!seconds) return "-";
  if (*seconds < 0.00995) return format_number(std::round(*seconds * 1e4) / 10) + "ms";
  if (*seconds < 0.9995) return formatted("{:.0f}ms", *seconds * 1000);
  if (*seconds < 59.95) return three_digits(*seconds) + "s";
  const std::int64_t whole_s = std::llround(*seconds);
  if (whole_s < 3600) return formatted("{}m{:02}s", whole_s / 60, whole_s % 60);
  const std::int64_t minutes = (whole_s + 30) / 60;
  if (minutes < std::int64_t{48} * 60) return formatted("{}h{:02}m", minutes / 60, minutes % 60);
  const std::int64_t hours = (minutes + 30) / 60;
  return formatted("{}d{:02}h", hours / 24, hours % 24);
}

std::string format_brief(Figure seconds) {
  if (!seconds || *seconds >= 0.01) return format_duration(seconds);
  if (*seconds >= 0.9995e-3) return formatted("{:.1f}ms", *seconds * 1e3);
  if (*seconds >= 9.95e-6) return formatted("{:.0f}us", *seconds * 1e6);
  return *seconds >= 0.9995e-6 ? formatted("{:.1f}us", *seconds * 1e6)
                               : formatted("{:.0f}ns", *seconds * 1e9);
}

std::string format_share(Figure share) { return share ? formatted("{:.2f}", *share) : "-"; }

std::string format_bytes(Figure bytes) {
  if (!bytes) return "-";
  if (*bytes < 1000) return formatted("{:.0f} B", *bytes);
  double value = *bytes;
  for (const char* unit : {"KiB", "MiB", "GiB", "TiB"}) {
    value /= 1024;
    if (value < 999.5) return three_digits(value) + " " + unit;
  }
  return three_digits(value / 1024) + " PiB";
}

std::string format_count(Figure count) {
  if (!count) return "-";
  if (*count < 9999.5) return formatted("{:.0f}", *count);
  double value = *count;
  for (const char* unit : {"k", "M", "G"}) {
    value /= 1000;
    if (value < 999.5) return formatted("{:.{}f}{}", value, static_cast<int>(value < 9.95), unit);
  }
  return formatted("{:.0f}T", value / 1000);
}

std::string format_energy(double joules) {
  constexpr double joules_per_wh = 3600;
  if (joules < joules_per_wh) return formatted("{:.{}f} J", joules, joules < 10 ? 1 : 0);
  double amount = joules / joules_per_wh;
  for (const char* unit : {"Wh", "kWh"}) {
    if (amount < 999.5) return formatted("{:.3g} {}", amount, unit);
    amount /= 1000;
  }
  return formatted("{:.3g} MWh", amount);
}

std::string format_percent(Figure percent) { return percent ? formatted("{:.0f}%", *percent) : "-"; }

std::string format_number(Figure number) {
  return number ? formatted("{}", std::round(*number * 100) / 100) : "-";
}

std::string format_quantity(Figure count, std::string_view one, std::string_view many) {
  return format_number(count).append(" ").append(count == 1.0 ? one : many);
}

}  // namespace jobcard
