#include "model/units.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "model/scan.hpp"

namespace jobcard {
namespace {

/// Small enough that days in microseconds cannot overflow.
Reading parse_time_field(std::string_view text) {
  const Reading number = parse_integer(text);
  return number && *number >= 0 && *number < 10'000'000 ? number : std::nullopt;
}

}  // namespace

Result<std::int64_t> parse_memory_request(std::string_view text) {
  const std::string upper = upper_case(trim(text));
  const std::size_t digits = std::min(upper.find_first_not_of("0123456789"), upper.size());
  const Reading number = parse_integer(std::string_view(upper).substr(0, digits));
  const std::string suffix = digits == upper.size() ? "M" : upper.substr(digits);
  const std::size_t power = std::string_view("KMGT").find(suffix.front());
  const bool known_suffix =
      power != std::string_view::npos && (suffix.size() == 1 || suffix.substr(1) == "B");
  std::int64_t bytes = 0;
  if (!number || !known_suffix || __builtin_mul_overflow(*number, kibibyte << (10 * power), &bytes)) {
    return Error{"'" + std::string(text) + "' is not an amount of memory", "",
                 "Give a whole number with K, M, G or T, such as 1500M or 16G."};
  }
  return bytes;
}

Result<std::int64_t> parse_time_request(std::string_view text) {
  const Error error{"'" + std::string(text) + "' is not a time limit", "",
                    "Give MINUTES, MM:SS, HH:MM:SS or D-HH:MM:SS."};
  const std::string upper = upper_case(trim(text));
  if (upper == "UNLIMITED" || upper == "INFINITE") return std::int64_t{0};

  std::string_view rest = upper;
  const bool has_days = rest.contains('-');
  const Reading days = has_days ? parse_time_field(take_until(rest, '-')) : 0;
  if (!days || rest.empty() || rest.back() == ':') return error;
  std::vector<std::int64_t> fields;
  while (!rest.empty()) {
    const Reading field = parse_time_field(take_until(rest, ':'));
    if (!field || fields.size() == 3) return error;
    fields.push_back(*field);
  }
  constexpr std::array<std::int64_t, 3> field_s{3600, 60, 1};
  std::size_t position = has_days || fields.size() == 3 ? 0 : 1;
  std::int64_t seconds = *days * 86400;
  for (const std::int64_t field : fields) seconds += field * field_s.at(position++);
  return seconds * second_us;
}

}  // namespace jobcard
