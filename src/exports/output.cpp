#include "exports/output.hpp"

#include <array>
#include <charconv>

namespace jobcard {

void append_scaled(std::string& text, std::int64_t stored, std::int64_t per_unit) {
  std::array<char, 24> digits{};
  if (stored < 0 && stored > -per_unit) text += '-';
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), stored / per_unit).ptr);
  const std::int64_t fraction = std::abs(stored % per_unit);
  if (fraction == 0) return;
  // The leading 1 keeps the fraction's leading zeros, and then gives way to the point.
  char* end = std::to_chars(digits.begin(), digits.end(), per_unit + fraction).ptr;
  while (end[-1] == '0') --end;
  digits[0] = '.';
  text.append(digits.data(), end);
}

void write_if_full(WholeFile& file, std::string& text) {
  if (text.size() < std::size_t{64} << 10) return;
  file.write(text);
  text.clear();
}

Percentage::Percentage(const std::string& doing, bool shown) {
  if (shown) progress_.emplace(doing + ", percent", 100);
}

void Percentage::reach(double done, std::size_t of) {
  for (; progress_ && percent_ < 100 && (percent_ + 1) * static_cast<double>(of) <= 100 * done; ++percent_)
    progress_->step();
}

}  // namespace jobcard
