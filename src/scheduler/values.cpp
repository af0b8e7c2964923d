#include "scheduler/values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "model/scan.hpp"

namespace jobcard {
namespace {

std::optional<double> parse_plain_number(std::string_view text) {
  if (text.find_first_not_of("0123456789.") != std::string_view::npos) return std::nullopt;
  return parse_number<double>(text);
}

/// mktime looks at the time zone's file each time, and rows come in order, so the last hour is kept.
Reading start_of_local_hour(std::string_view date_and_hour) {
  thread_local std::string last_text;
  thread_local Reading last_s;
  if (date_and_hour == last_text) return last_s;
  last_text = date_and_hour;
  std::tm calendar{};
  const char* const end = ::strptime(last_text.c_str(), "%Y-%m-%dT%H", &calendar);
  calendar.tm_isdst = -1;
  last_s = end != nullptr && *end == '\0' ? Reading(std::mktime(&calendar)) : std::nullopt;
  return last_s;
}

}  // namespace

Reading parse_slurm_duration(std::string_view text) {
  const bool has_days = text.contains('-');
  const auto days = has_days ? parse_number<unsigned int>(take_until(text, '-')) : 0U;
  const auto colons = std::count(text.begin(), text.end(), ':');
  if (!days || colons < (has_days ? 2 : 1) || colons > 2) return std::nullopt;
  const auto hours = colons == 2 ? parse_number<unsigned int>(take_until(text, ':')) : 0U;
  const auto minutes = parse_number<unsigned int>(take_until(text, ':'));
  const auto seconds = parse_plain_number(text);
  if (!hours || !minutes || !seconds || *seconds > 60) return std::nullopt;
  const double total_s = ((*days * 24.0 + *hours) * 60 + *minutes) * 60 + *seconds;
  // Slurm prints a counter that has gone wrong as some hundred million days.
  return total_s < 1e12 ? Reading(std::llround(total_s * 1e6)) : std::nullopt;
}

Reading parse_slurm_size(std::string_view text, std::int64_t unit_bytes) {
  const std::size_t power =
      text.empty() ? std::string_view::npos : std::string_view("KMGTP").find(text.back());
  if (power != std::string_view::npos) {
    unit_bytes = kibibyte << (10 * power);
    text.remove_suffix(1);
  }
  const auto number = parse_plain_number(text);
  if (!number || *number * static_cast<double>(unit_bytes) > 1e18) return std::nullopt;
  return std::llround(*number * static_cast<double>(unit_bytes));
}

Reading parse_slurm_time(std::string_view text) {
  constexpr std::size_t date_length = 10;
  if (const auto unix_s = parse_number<unsigned int>(text); unix_s && text.size() > 8) return *unix_s;
  if (text.size() == date_length) return start_of_local_hour(std::string(text) + "T00");
  std::string date_and_hour(take_until(text, ':'));
  if (date_and_hour.size() > date_length && date_and_hour[date_length] == ' ')
    date_and_hour[date_length] = 'T';
  const Reading hour_s = start_of_local_hour(date_and_hour);
  const auto minutes = parse_number<unsigned int>(take_until(text, ':'));
  const auto seconds = text.empty() ? 0U : parse_number<unsigned int>(text);
  if (!hour_s || !minutes || !seconds || *minutes > 59 || *seconds > 60) return std::nullopt;
  return *hour_s + std::int64_t{*minutes} * 60 + *seconds;
}

bool stands_for_nothing(std::string_view text) {
  return text.empty() ||
         list_contains("UNLIMITED,Partition_Limit,None,Unknown,INVALID,NOT_SET,N/A,(null),None assigned",
                       text);
}

Reading count_array_tasks(std::string_view id) {
  if (!id.contains('[')) return 1;
  take_until(id, '[');
  std::string_view ranges = take_until(id, ']');
  ranges = take_until(ranges, '%');
  std::int64_t count = 0;
  while (!ranges.empty()) {
    std::string_view stride = take_until(ranges, ',');
    std::string_view range = take_until(stride, ':');
    const auto first = parse_number<int>(take_until(range, '-'));
    const auto last = range.empty() ? first : parse_number<int>(range);
    const int every = stride.empty() ? 1 : parse_number<int>(stride).value_or(0);
    if (!first || last < first || every < 1) return std::nullopt;
    count += (std::int64_t{*last} - *first) / every + 1;
  }
  return count;
}

bool is_job_id(std::string_view text) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  std::size_t at = 0;
  while (at < text.size() && is_digit(text[at])) ++at;
  if (at == 0 || at == text.size()) return at > 0;
  const std::string_view rest = text.substr(at);
  if (rest.size() < 2 || !std::string_view("_+.").contains(rest.front())) return false;
  return std::ranges::all_of(rest, [&](char letter) {
    return is_digit(letter) || (letter >= 'a' && letter <= 'z') ||
           std::string_view("_+.[],%:-").contains(letter);
  });
}

}  // namespace jobcard
