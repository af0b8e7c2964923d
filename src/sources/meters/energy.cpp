#include "sources/meters/energy_source.hpp"
#include "sources/meters/kinds.hpp"

namespace jobcard {
namespace {

class EnergyMeter : public Meter {
 public:
  explicit EnergyMeter(std::unique_ptr<EnergySource> source) : source_(std::move(source)) {}

  void read(MeterRecord& record, const MeterMoment& moment) override {
    const EnergyStep step = source_->advance_to(moment.time_us);
    add_known(energy_uj_, step.energy_uj);
    span_us_ += step.span_us;
    const auto member = source_->member();
    if (member == nullptr) return;
    record.energy_source = source_->name();
    record.*member = energy_uj_.value_or(0) / 1000;
    record.energy_span_us = span_us_;
  }

 private:
  std::unique_ptr<EnergySource> source_;
  Reading energy_uj_;
  std::int64_t span_us_ = 0;
};

FoundMeter meter_of(FoundEnergy found) {
  const auto member = found.source->member();
  std::string gives(found.source->name());
  if (member == &MeterRecord::node_energy_mj) gives += ", for the whole node";
  if (member == &MeterRecord::module_energy_mj) gives += ", for processors, memory and GPUs";
  if (member == &MeterRecord::processor_energy_mj) gives += ", without the rest of the node";
  if (found.trouble) gives += "; but " + found.trouble->message();
  return working_meter(std::make_unique<EnergyMeter>(std::move(found.source)), gives);
}

}  // namespace

FoundMeter find_energy(const SystemRoot& root) {
  FoundEnergy last_resort;
  std::string troubles;
  for (const auto find :
       {find_cray_counters, find_acpi_meters, find_rapl_zones, find_rapl_events, find_amd_energy}) {
    FoundEnergy found = find(root);
    if (found.source && !found.trouble) return meter_of(std::move(found));
    if (found.trouble) troubles += (troubles.empty() ? "" : " Also, ") + found.trouble->message();
    if (found.source && !last_resort.source) last_resort = std::move(found);
  }
  if (last_resort.source) return meter_of(std::move(last_resort));
  if (!troubles.empty()) return {"", nullptr, troubles};
  return absent_meter(
      "this node shows no energy meter. An administrator would load intel_rapl_msr or acpi_power_meter; a "
      "virtual machine has neither.");
}

}  // namespace jobcard
