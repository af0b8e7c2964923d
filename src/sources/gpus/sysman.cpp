#include "sources/gpus/sysman.hpp"

#include <cstdlib>

#include "sources/gpus/sysfs.hpp"

namespace jobcard {
namespace {

/// Sets or unsets a variable for a while.
class Override {
 public:
  Override(const char* name, const char* value) : name_(name) {
    if (const char* const old = std::getenv(name)) old_ = old;
    set(value);
  }
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { set(old_ ? old_->c_str() : nullptr); }

 private:
  void set(const char* value) const { value != nullptr ? ::setenv(name_, value, 1) : ::unsetenv(name_); }

  const char* name_;
  std::optional<std::string> old_;
};

/// Level Zero's lists take two calls: one for the count and one for the items.
template <class Item = zes::Handle, class Call, class... Owner>
std::vector<Item> list(Call& call, Owner... owner) {
  unsigned count = 0;
  if (call(owner..., &count, nullptr) != zes::success || count == 0) return {};
  std::vector<Item> items(count);
  if (call(owner..., &count, items.data()) != zes::success) return {};
  items.resize(std::min<std::size_t>(count, items.size()));
  return items;
}

std::vector<zes::Handle> start(zes::Calls& calls, FoundGpus& found) {
  // We want every card, whole. Which are the job's is settled later.
  const Override mask("ZE_AFFINITY_MASK", nullptr);
  const Override hierarchy("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE");
  const Override no_old_start("ZES_ENABLE_SYSMAN", nullptr);
  if (zes::Library::handle() == nullptr) return {};
  std::vector<zes::Handle> devices;
  const auto add_devices = [&](auto& drivers_call, zes::ListCall& devices_call) {
    for (zes::Handle driver : list(drivers_call)) {
      for (zes::Handle device : list(devices_call, driver)) devices.push_back(device);
    }
  };
  if (calls.init(0) == zes::success) {
    add_devices(calls.drivers, calls.devices);
    return devices;
  }
  const Override old_start("ZES_ENABLE_SYSMAN", "1");
  const unsigned status = calls.old_init(zes::gpus_only);
  if (status == zes::success) {
    add_devices(calls.old_drivers, calls.old_devices);
  } else if (status != zes::no_driver) {
    found.note_gap("Intel's library Level Zero did not start: error " + std::to_string(status));
  }
  return devices;
}

}  // namespace

std::vector<SysmanCard> find_sysman_cards(FoundGpus& found) {
  zes::Calls calls;
  std::vector<SysmanCard> cards;
  for (zes::Handle handle : start(calls, found)) {
    zes::Calls own;
    zes::DeviceProperties device;
    zes::PciProperties pci;
    if (own.device(handle, &device) != zes::success || own.pci(handle, &pci) != zes::success) continue;
    if (device.core.type != zes::gpu_type) continue;
    device.core.name.back() = '\0';
    cards.push_back({handle, pci_address(pci.domain, pci.bus, pci.device, pci.function),
                     device.core.name.data(), std::max(device.tiles, 1U),
                     (device.core.flags & zes::integrated_flag) != 0});
  }
  return cards;
}

SysmanTile::SysmanTile(const SysmanCard& card, std::size_t tile) : card_(card.handle) {
  // A card with several tiles also has parts that cover them all, which are no one tile's.
  const auto all = [&]<class Properties>(zes::ListCall& parts, zes::Call<zes::Handle, Properties*>& describe,
                                         unsigned kind) {
    std::vector<zes::Handle> handles = list(parts, card_);
    std::erase_if(handles, [&](zes::Handle handle) {
      Properties part;
      if (describe(handle, &part) != zes::success || part.kind != kind) return true;
      return card.tiles > 1 && (part.on_tile == 0 || part.tile != tile);
    });
    return handles;
  };
  const auto first = [&](zes::ListCall& parts, auto& describe, unsigned kind) {
    const std::vector<zes::Handle> handles = all(parts, describe, kind);
    return handles.empty() ? nullptr : handles.front();
  };
  compute_.part.handle = first(calls_.engines, calls_.engine, zes::compute_engines);
  if (compute_.part.handle == nullptr)
    compute_.part.handle = first(calls_.engines, calls_.engine, zes::all_engines);
  media_.part.handle = first(calls_.engines, calls_.engine, zes::media_engines);
  for (zes::Handle module : all(calls_.memories, calls_.memory, zes::on_device))
    memories_.push_back({module, calls_.memory_state});
  clock_.handle = first(calls_.clocks, calls_.clock, zes::gpu_clock);
  memory_clock_.handle = first(calls_.clocks, calls_.clock, zes::memory_clock);
  temperature_c_.handle = first(calls_.sensors, calls_.sensor, zes::gpu_sensor);
  memory_temperature_c_.handle = first(calls_.sensors, calls_.sensor, zes::memory_sensor);
  for (zes::Handle domain : list(calls_.powers, card_)) {
    zes::PowerProperties power;
    if (calls_.power(domain, &power) != zes::success || power.on_tile != 0) continue;
    energy_ = {domain, calls_.energy};
    if (energy_uj()) break;  // The card's and the package's overlap, and either may be stuck at zero.
  }
}

Reading SysmanTile::Engines::busy_millipercent() {
  const auto activity = part.read();
  if (!activity) return std::nullopt;
  return share(active_us.rise(known(activity->active_us)), time_us.rise(known(activity->time_us)));
}

void SysmanTile::read(GpuRecord& record) {
  record.utilization_millipercent = compute_.busy_millipercent();
  record.video_activity_millipercent = media_.busy_millipercent();
  for (auto& module : memories_) {
    const auto state = module.read();
    if (!state || state->total_bytes == 0 || state->free_bytes > state->total_bytes) continue;
    add_known(record.memory_total_bytes, known(state->total_bytes));
    add_known(record.memory_used_bytes, known(state->total_bytes - state->free_bytes));
  }
  if (const auto state = clock_.read()) {
    const auto has = [&](unsigned mask) { return (state->reasons & mask) != 0; };
    record.clock_khz = rounded(state->actual_mhz * 1000);
    record.voltage_mv = positive(rounded(state->voltage_v * 1000));
    Throttling{has(zes::mean_power_reason | zes::burst_power_reason), has(zes::current_reason),
               has(zes::heat_reason), has(zes::supply_reason)}
        .note_in(record);
  }
  if (const auto state = memory_clock_.read()) record.memory_clock_khz = rounded(state->actual_mhz * 1000);
  record.temperature_millidegrees = positive(rounded(temperature_c_.read().value_or(0) * 1000));
  record.memory_temperature_millidegrees = positive(rounded(memory_temperature_c_.read().value_or(0) * 1000));
}

Reading SysmanTile::energy_uj() { return positive(known(energy_.read().value_or(zes::Energy{}).energy_uj)); }

std::vector<GpuProcess> SysmanTile::processes() {
  std::vector<GpuProcess> users;
  for (const zes::Process& process : list<zes::Process>(calls_.processes, card_)) {
    // Starting Level Zero opens every card, used or not.
    if (process.memory_bytes > 0)
      users.push_back({static_cast<pid_t>(process.pid), known(process.memory_bytes)});
  }
  return users;
}

}  // namespace jobcard
