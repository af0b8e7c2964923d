// RAPL through powercap. `core` and `uncore` are inside their package and `psys` is around everything, while
// `dram` is listed under a package but is not part of it.

#include <set>

#include "model/scan.hpp"
#include "sources/meters/attributes.hpp"
#include "sources/meters/energy_counters.hpp"

namespace jobcard {
namespace {

constexpr std::string_view powercap = "/sys/class/powercap/";

struct Zones {
  std::vector<std::string> packages;
  std::vector<std::string> memories;
};

Zones list_zones(const SystemRoot& root) {
  Zones zones;
  std::set<std::string> taken;
  // The second interface shows some of the same packages again.
  for (const std::string_view interface : {"intel-rapl:", "intel-rapl-mmio:"}) {
    std::set<std::string> packages;
    for (const std::string& entry : names_in(root, powercap, interface)) {
      const std::string folder = std::string(powercap) + entry;
      const std::string name = read_word(root, folder + "/name");
      if (name.starts_with("package-") && taken.insert(name).second) {
        packages.insert(entry);
        zones.packages.push_back(folder);
      } else if (name == "dram" && packages.contains(entry.substr(0, entry.rfind(':')))) {
        zones.memories.push_back(folder);
      }
    }
  }
  return zones;
}

Failure add_zones(const SystemRoot& root, const std::vector<std::string>& folders, bool are_memory,
                  std::vector<EnergyCounter>& counters) {
  for (const std::string& folder : folders) {
    if (Failure failure =
            check_number_file(root, folder + "/energy_uj",
                              "Linux keeps RAPL for root. An administrator would let users read "
                              "energy_uj, with a udev rule."))
      return failure;
  }
  for (const std::string& folder : folders) {
    EnergyCounter& counter = counters.emplace_back(energy_counter_in(root, folder + "/energy_uj"));
    const Reading range_uj = parse_integer(read_word(root, folder + "/max_energy_range_uj"));
    if (range_uj > Reading(0)) counter.range_uj = range_uj;
    counter.is_memory = are_memory;
  }
  return std::nullopt;
}

}  // namespace

FoundEnergy find_rapl_zones(const SystemRoot& root) {
  const Zones zones = list_zones(root);
  if (zones.packages.empty()) return {};
  std::vector<EnergyCounter> counters;
  if (const Failure failure = add_zones(root, zones.packages, false, counters)) return {nullptr, failure};
  // Memory counts for all packages or for none, and the name says which.
  add_zones(root, zones.memories, true, counters);
  return sum_of_counters(std::move(counters), &MeterRecord::processor_energy_mj,
                         {"RAPL packages", "RAPL packages and DRAM"});
}

}  // namespace jobcard
