#pragma once
// The kinds of meter, each in a file of its own. `find_meters` gives them their names.

#include "sources/meters/meters.hpp"

namespace jobcard {

FoundMeter find_energy(const SystemRoot& root);
FoundMeter find_cpu_clock(const SystemRoot& root);
FoundMeter find_uncore_clock(const SystemRoot& root);
FoundMeter find_memory_traffic(const SystemRoot& root);
FoundMeter find_infiniband(const SystemRoot& root);
FoundMeter find_slingshot(const SystemRoot& root);
FoundMeter find_lustre(const SystemRoot& root);
FoundMeter find_nfs(const SystemRoot& root);

inline FoundMeter working_meter(std::unique_ptr<Meter> meter, std::string gives) {
  return {"", std::move(meter), std::move(gives)};
}
inline FoundMeter unreadable_meter(const Error& error) { return {"", nullptr, error.message()}; }
inline FoundMeter absent_meter(std::string why) { return {"", nullptr, std::move(why), true}; }

}  // namespace jobcard
