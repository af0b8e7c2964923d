#include "model/node_lists.hpp"

#include <cctype>

#include "model/scan.hpp"

namespace jobcard {
namespace {

struct Repeat {
  std::optional<int> count;
  std::int64_t nodes;
};

Repeat take_repeat(std::string_view& counts) {
  std::string_view item = take_until(counts, ',');
  const auto count = parse_number<int>(take_until(item, '('));
  take_until(item, 'x');
  return {count, std::max(parse_number<int>(take_until(item, ')')).value_or(1), 1)};
}

Reading count_in_ranges(std::string_view ranges) {
  std::int64_t count = 0;
  while (!ranges.empty()) {
    std::string_view range = take_until(ranges, ',');
    const auto first = parse_number<int>(take_until(range, '-'));
    const auto last = range.empty() ? first : parse_number<int>(range);
    if (!first || last < first) return std::nullopt;
    count += std::int64_t{*last} - *first + 1;
  }
  return count;
}

}  // namespace

Reading count_on_node(std::string_view counts, std::int64_t node) {
  while (!counts.empty() && node >= 0) {
    const Repeat repeat = take_repeat(counts);
    node -= repeat.nodes;
    if (node < 0) return repeat.count;
  }
  return std::nullopt;
}

Reading count_on_all_nodes(std::string_view counts) {
  Reading total;
  while (!counts.empty()) {
    const Repeat repeat = take_repeat(counts);
    if (!repeat.count) return std::nullopt;
    total = total.value_or(0) + *repeat.count * repeat.nodes;
  }
  return total;
}

Reading count_hosts(std::string_view list) {
  constexpr std::int64_t most_hosts = 1'000'000;
  if (list.empty() || list.front() == '-') return std::nullopt;
  std::int64_t total = 0;
  std::int64_t in_item = 1;
  while (!list.empty() && in_item > 0 && in_item <= most_hosts) {
    const char letter = list.front();
    list.remove_prefix(1);
    if (letter == '[') {
      const bool closed = list.contains(']');
      in_item *= closed ? std::min(count_in_ranges(take_until(list, ']')).value_or(0), most_hosts + 1) : 0;
    } else if (letter == ',') {
      total += in_item;
      in_item = 1;
    } else if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '-' && letter != '.' &&
               letter != '_') {
      return std::nullopt;
    }
  }
  return in_item > 0 && in_item <= most_hosts ? Reading(total + in_item) : std::nullopt;
}

}  // namespace jobcard
