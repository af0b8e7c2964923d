// RAPL through AMD's own driver, which takes care of wrapping. Its cores are inside its sockets.

#include "sources/meters/attributes.hpp"
#include "sources/meters/energy_counters.hpp"

namespace jobcard {

FoundEnergy find_amd_energy(const SystemRoot& root) {
  constexpr std::string_view label = "_label";
  std::vector<EnergyCounter> counters;
  for (const std::string& folder : hwmon_folders_of(root, "amd_energy")) {
    for (const std::string& name : names_in(root, folder, "energy")) {
      if (!name.ends_with(label) || !read_word(root, folder + name).starts_with("Esocket")) continue;
      const std::string path = folder + name.substr(0, name.size() - label.size()) + "_input";
      if (const Failure failure = check_number_file(root, path, "An administrator would let users read it."))
        return {nullptr, failure};
      counters.push_back(energy_counter_in(root, path));
    }
  }
  if (counters.empty()) return {};
  return sum_of_counters(std::move(counters), &MeterRecord::processor_energy_mj, {"RAPL packages"});
}

}  // namespace jobcard
