#include "sources/counters/pmu.hpp"

#include <algorithm>

#include "model/cpu_set.hpp"
#include "model/scan.hpp"
#include "sources/meters/attributes.hpp"

namespace jobcard {
namespace {

constexpr std::string_view devices = "/sys/bus/event_source/devices/";

/// Spreads `value` over the bits that a format such as "config:0-7,32-35" names, lowest first.
bool place(PerfEvent& event, std::string_view format, std::uint64_t value) {
  constexpr std::array<std::string_view, 3> words{"config", "config1", "config2"};
  const auto* const word = std::ranges::find(words, take_until(format, ':'));
  if (word == words.end()) return false;
  for (const int bit : CpuSet::parse(format).members()) {
    if (bit >= 64) return false;
    event.config.at(static_cast<std::size_t>(word - words.begin())) |= (value & 1U) << bit;
    value >>= 1U;
  }
  return value == 0;
}

}  // namespace

std::vector<std::string> list_pmus(const SystemRoot& root) { return names_in(root, devices); }

Pmu::Pmu(SystemRoot root, const std::string& name)
    : root_(std::move(root)),
      folder_(std::string(devices) + name),
      type_(parse_integer(read_word(root_, folder_ + "/type"))) {}

std::optional<PerfEvent> Pmu::encode(std::string_view terms) const {
  if (!type_ || terms.empty()) return std::nullopt;
  PerfEvent event{static_cast<std::uint32_t>(*type_)};
  while (!terms.empty()) {
    std::string_view term = take_until(terms, ',');
    const std::string format = read_word(root_, folder_ + "/format/" + std::string(take_until(term, '=')));
    std::optional<std::uint64_t> value = 1;
    if (!term.empty())
      value = term.starts_with("0x") ? parse_hex_digits(term.substr(2)) : parse_number<std::uint64_t>(term);
    if (!value || !place(event, format, *value)) return std::nullopt;
  }
  return event;
}

std::optional<PerfEvent> Pmu::named(const std::string& event) const {
  return encode(read_word(root_, folder_ + "/events/" + event));
}

std::optional<double> Pmu::scale(const std::string& event) const {
  return parse_number<double>(read_word(root_, folder_ + "/events/" + event + ".scale"));
}

std::vector<int> Pmu::cpus() const { return CpuSet::parse(read_word(root_, folder_ + "/cpumask")).members(); }

}  // namespace jobcard
