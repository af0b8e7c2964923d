#include "sources/counters/processor_model.hpp"

#include <algorithm>

#include "sources/meters/attributes.hpp"

namespace jobcard {
namespace {

using enum ProcessorModel;

bool is_among(std::uint64_t number, std::initializer_list<std::uint64_t> list) {
  return std::ranges::find(list, number) != list.end();
}

/// The four digits after `key` in "cpu:type:x86,ven0002fam001Amod0002:feature:...".
std::uint64_t field_of(std::string_view alias, std::string_view key) {
  const std::size_t at = alias.find(key);
  return at == std::string_view::npos
             ? UINT64_MAX
             : parse_hex_digits(alias.substr(at + key.size(), 4)).value_or(UINT64_MAX);
}

ProcessorModel x86_model(std::string_view alias) {
  constexpr std::uint64_t intel = 0;
  constexpr std::uint64_t amd = 2;
  const std::uint64_t vendor = field_of(alias, "ven");
  const std::uint64_t family = field_of(alias, "fam");
  const std::uint64_t model = field_of(alias, "mod");
  if (vendor == intel && family == 6) {
    const bool known =
        is_among(model, {0x3d, 0x47, 0x4f, 0x56}) ||                    // Broadwell
        is_among(model, {0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}) ||  // Skylake to Comet Lake
        is_among(model, {0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7}) ||  // Ice to Rocket Lake
        is_among(model, {0x8f, 0xcf, 0xad, 0xae});                      // Sapphire to Granite Rapids
    return known ? intel_broadwell_on : other;
  }
  if (vendor != amd) return other;
  if (family == 0x17) return model < 0x30 ? zen1 : zen2_or_3;
  if (family == 0x19) return (model >= 0x10 && model < 0x20) || model >= 0x60 ? zen4 : zen2_or_3;
  return family == 0x1a ? zen5 : other;
}

ProcessorModel arm_model(std::string_view identity) {
  constexpr std::uint64_t maker_and_part = 0xff00fff0;
  if (!identity.starts_with("0x")) return other;
  const std::uint64_t core = parse_hex_digits(identity.substr(2)).value_or(0) & maker_and_part;
  return is_among(core, {0x4100d400, 0x4100d490, 0x4100d4f0, 0x46000010}) ? arm_with_sve : other;
}

}  // namespace

// Not from /proc/cpuinfo, which on older kernels interrupts every CPU to learn its frequency.
ProcessorModel read_processor_model(const SystemRoot& root) {
  const std::string alias = read_word(root, "/sys/devices/system/cpu/modalias");
  if (alias.starts_with("cpu:type:x86,")) return x86_model(alias);
  return arm_model(read_word(root, "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1"));
}

}  // namespace jobcard
