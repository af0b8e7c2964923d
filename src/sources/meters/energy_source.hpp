#pragma once
// The sources of energy. They overlap, so a node uses only one.

#include <memory>
#include <string>

#include "model/hardware_records.hpp"
#include "sources/system_root.hpp"

namespace jobcard {

struct EnergyStep {
  std::int64_t energy_uj = 0;
  std::int64_t span_us = 0;
};

class EnergySource {
 public:
  EnergySource() = default;
  EnergySource(const EnergySource&) = delete;
  EnergySource& operator=(const EnergySource&) = delete;
  virtual ~EnergySource() = default;

  /// For the card.
  [[nodiscard]] virtual std::string_view name() const = 0;
  /// The member that says how much of the node it covers. Null until that is known.
  [[nodiscard]] virtual Reading MeterRecord::* member() const = 0;
  /// What has been measured since the last call, without any stretch that cannot be trusted.
  virtual EnergyStep advance_to(std::int64_t time_us) = 0;
};

/// With both members, the source is in doubt and a last resort. With neither, the node has no such thing.
struct FoundEnergy {
  std::unique_ptr<EnergySource> source{};
  Failure trouble{};
};

FoundEnergy find_cray_counters(const SystemRoot& root);
FoundEnergy find_acpi_meters(const SystemRoot& root);
FoundEnergy find_rapl_zones(const SystemRoot& root);
FoundEnergy find_rapl_events(const SystemRoot& root);
FoundEnergy find_amd_energy(const SystemRoot& root);

}  // namespace jobcard
