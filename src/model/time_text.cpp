#include "model/time_text.hpp"

#include <array>
#include <ctime>

#include "model/units.hpp"

namespace jobcard {

std::string format_time(std::int64_t unix_us, const char* pattern, bool utc) {
  const std::time_t seconds = unix_us / second_us;
  std::tm calendar{};
  if ((utc ? ::gmtime_r : ::localtime_r)(&seconds, &calendar) == nullptr) return "-";
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &calendar)};
}

}  // namespace jobcard
