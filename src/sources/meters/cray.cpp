// The blade controller's count for the whole node, in whole joules, ten times a second.

#include "sources/meters/attributes.hpp"
#include "sources/meters/energy_counters.hpp"

namespace jobcard {

FoundEnergy find_cray_counters(const SystemRoot& root) {
  constexpr std::int64_t joule_uj = 1'000'000;
  const std::string path = "/sys/cray/pm_counters/energy";
  if (!root.has("/sys/cray/pm_counters")) return {};
  if (const Failure failure = check_number_file(root, path, "An administrator would let users read it."))
    return {nullptr, failure};
  return sum_of_counters({energy_counter_in(root, path, joule_uj)}, &MeterRecord::node_energy_mj,
                         {"Cray counters"});
}

}  // namespace jobcard
