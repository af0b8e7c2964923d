// RAPL through perf, where the kernel takes care of wrapping.

#include "sources/counters/event_group.hpp"
#include "sources/meters/energy_counters.hpp"

namespace jobcard {
namespace {

/// One counter for each package, or none if there is no such event.
Result<std::vector<EnergyCounter>> open_domain(const Pmu& pmu, const std::string& name, bool is_memory) {
  std::vector<EnergyCounter> counters;
  const auto event = pmu.named(name);
  const auto joules = event ? pmu.scale(name) : std::nullopt;
  if (!event || !joules) return counters;
  for (const int cpu : pmu.cpus()) {
    auto opened = EventGroup::open({&*event, 1}, {PerfTarget::Kind::package, cpu});
    if (!opened) return opened.error();
    // Perf counts from 0, which must not be taken for a counter that is stuck there.
    const std::int64_t origin_uj = is_memory ? 0 : 1;
    const auto read_uj = [group = std::make_shared<EventGroup>(std::move(*opened)), unit_uj = *joules * 1e6,
                          origin_uj]() -> Reading {
      if (!group->read()) return std::nullopt;
      return origin_uj + static_cast<std::int64_t>(group->counts().count(0) * unit_uj);
    };
    counters.push_back({read_uj, std::nullopt, is_memory});
  }
  return counters;
}

}  // namespace

FoundEnergy find_rapl_events(const SystemRoot& root) {
  const Pmu pmu(root, "power");
  auto counters = open_domain(pmu, "energy-pkg", false);
  if (!counters)
    return {nullptr,
            Error{"cannot count RAPL through perf", counters.error().cause, counters.error().remedy}};
  if (counters->empty()) return {};
  if (const auto memories = open_domain(pmu, "energy-ram", true))
    counters->insert(counters->end(), memories->begin(), memories->end());
  return sum_of_counters(std::move(*counters), &MeterRecord::processor_energy_mj,
                         {"RAPL packages", "RAPL packages and DRAM"});
}

}  // namespace jobcard
