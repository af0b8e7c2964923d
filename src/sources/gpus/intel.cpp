// Intel's GPUs and their tiles. Sysman is asked first; the files of i915 or xe give what it does not.
#include <algorithm>

#include "sources/gpus/drm_clients.hpp"
#include "sources/gpus/sysfs.hpp"
#include "sources/gpus/sysman.hpp"

namespace jobcard {
namespace {

struct IntelCard {
  PciCard pci;
  std::optional<SysmanCard> sysman{};
  std::vector<std::string> tile_folders{};

  [[nodiscard]] bool is_xe() const { return pci.driver == "xe"; }
  [[nodiscard]] bool is_integrated() const {
    return pci.address == "0000:00:02.0" || (sysman && sysman->integrated);
  }
  [[nodiscard]] std::size_t tiles() const {
    return std::max<std::size_t>(tile_folders.size(), sysman ? sysman->tiles : 1);
  }
};

/// Of each tile, the folder of its compute engines.
std::vector<std::string> find_tile_folders(const SystemRoot& hardware, const IntelCard& card) {
  std::vector<std::string> folders;
  if (!card.is_xe()) {
    folders = numbered_paths(hardware, card.pci.drm_folder + "/gt", "gt");
    if (card.is_integrated() && folders.size() > 1) folders.resize(1);  // Its second is for video.
    return folders;
  }
  for (const std::string& tile : numbered_paths(hardware, card.pci.device_folder, "tile")) {
    const std::vector<std::string> units = numbered_paths(hardware, tile, "gt");
    if (!units.empty()) folders.push_back(units.front());
  }
  return folders;
}

class TileFiles {
 public:
  TileFiles(const SystemRoot& root, const std::string& folder, bool is_xe)
      : idle_ms_(root, folder + (is_xe ? "/gtidle/idle_residency_ms" : "/rc6_residency_ms")),
        clock_mhz_(root, folder + (is_xe ? "/freq0/act_freq" : "/rps_act_freq_mhz")),
        throttled_(root, folder + (is_xe ? "/freq0/throttle/status" : "/throttle_reason_status")) {
    const std::string stem = folder + (is_xe ? "/freq0/throttle/reason_" : "/throttle_reason_");
    using T = Throttling;
    for (const auto& [name, cause] : {std::pair{"pl1", &T::power},
                                      {"pl2", &T::power},
                                      {"pl4", &T::current},
                                      {"vr_tdc", &T::current},
                                      {"thermal", &T::heat},
                                      {"ratl", &T::heat},
                                      {"vr_thermalert", &T::heat},
                                      {"prochot", &T::hardware}}) {
      reasons_.emplace_back(Sensor(root, stem + name), cause);
    }
  }

  Reading awake_millipercent(std::int64_t now_us) {
    const Reading idle_us = scaled(idle_.rise(idle_ms_.number()), millisecond_us);
    const Reading span_us = time_us_.rise(now_us);
    const Reading idle = span_us >= 20 * millisecond_us ? share(idle_us, span_us) : std::nullopt;
    return idle ? Reading(all_the_time_millipercent - *idle) : std::nullopt;
  }

  void fill_in_state(GpuRecord& record) {
    if (!record.clock_khz) record.clock_khz = clock_mhz_.number(1000);
    const Reading throttled = record.throttled_millipercent ? std::nullopt : throttled_.number();
    if (!throttled) return;
    Throttling throttling;
    for (auto& [reason, cause] : reasons_) {
      if (throttled > 0 && reason.number() > 0) throttling.*cause = true;
    }
    throttling.note_in(record);
  }

 private:
  Sensor idle_ms_, clock_mhz_, throttled_;
  std::vector<std::pair<Sensor, bool Throttling::*>> reasons_;
  DriverCounter idle_, time_us_;
};

class IntelGpu final : public Gpu {
 public:
  IntelGpu(const SystemRoot& root, const IntelCard& card, std::size_t tile,
           std::shared_ptr<DrmClients> clients)
      : sleep_(root, card.pci.device_folder),
        clients_(std::move(clients)),
        memory_region_((card.is_xe() ? "vram" : "local") + std::to_string(tile)),
        is_whole_card_(card.tiles() == 1),
        is_integrated_(card.is_integrated()) {
    if (card.sysman) sysman_.emplace(*card.sysman, tile);
    if (tile < card.tile_folders.size()) files_.emplace(root, card.tile_folders[tile], card.is_xe());
    const Hwmon hwmon(root, card.pci.device_folder, card.pci.driver);
    energy_files_uj_ = {hwmon.first_of({"energy1_input"}), hwmon.first_of({"energy2_input"})};
    power_cap_uw_ = hwmon.first_of({"power1_max", "power2_max"});
    voltage_mv_ = hwmon.first_of({"in0_input", "in1_input"});
    temperature_ = card.is_xe() ? hwmon.labelled("temp", {"pkg"}) : hwmon.first_of({"temp1_input"});
    memory_temperature_ = hwmon.labelled("temp", {"vram"});
  }

  void read(GpuRecord& record, std::int64_t now_us) override {
    if (sleep_.is_asleep()) {
      record.utilization_millipercent = 0;
      record.utilization_is_awake = is_only_awake_ ? 1 : 0;
      return;
    }
    if (sysman_) sysman_->read(record);
    read_activity(record, now_us);
    if (files_) files_->fill_in_state(record);
    if (!record.voltage_mv) record.voltage_mv = positive(voltage_mv_.number());
    if (!record.temperature_millidegrees) record.temperature_millidegrees = temperature_.number();
    if (!record.memory_temperature_millidegrees)
      record.memory_temperature_millidegrees = memory_temperature_.number();
    if (is_integrated_) return;  // Its energy is in the processor's.
    record.power_cap_mw = positive(power_cap_uw_.number(1, 1000));
    record.energy_mj = scaled(energy_uj_.total(read_energy_uj()), 1, 1000);
  }

  std::vector<GpuProcess> processes(const std::vector<pid_t>& job_pids) override {
    if (sleep_.is_asleep()) return {};
    clients_->look_for(job_pids);
    std::map<pid_t, Reading> bytes_by_pid;
    for (const auto& [id, client] : clients_->read(identity.address)) {
      const Reading bytes = client_memory_bytes(client.info, memory_region_);
      if (bytes > 0 || (is_integrated_ && has_computed(client.info)))
        add_known(bytes_by_pid[client.pid], bytes);
    }
    std::vector<GpuProcess> users;
    users.reserve(bytes_by_pid.size());
    for (const auto& [pid, bytes] : bytes_by_pid) users.push_back({pid, bytes});
    return users.empty() && sysman_ && is_whole_card_ && !is_integrated_ ? sysman_->processes() : users;
  }

 private:
  void read_activity(GpuRecord& record, std::int64_t now_us) {
    has_engine_counter_ = has_engine_counter_ || record.utilization_millipercent;
    // The kernel does not say on which tile a client's work ran.
    if (!has_engine_counter_ && is_whole_card_) {
      record.utilization_millipercent =
          client_activity_.busy_millipercent(clients_->read(identity.address), now_us);
    }
    is_only_awake_ = files_ && !has_engine_counter_ && !record.utilization_millipercent;
    record.utilization_is_awake = is_only_awake_ ? 1 : 0;
    if (is_only_awake_) record.utilization_millipercent = files_->awake_millipercent(now_us);
  }

  /// From the first source that counts, and then always from that: they overlap, and differ in origin.
  Reading read_energy_uj() {
    for (std::size_t source = 0; source <= energy_files_uj_.size(); ++source) {
      if (energy_source_.value_or(source) != source) continue;
      Reading energy;
      if (source < energy_files_uj_.size()) {
        energy = positive(energy_files_uj_.at(source).number());
      } else if (sysman_) {
        energy = sysman_->energy_uj();
      }
      if (!energy) continue;
      energy_source_ = source;
      return energy;
    }
    return std::nullopt;
  }

  SleepState sleep_;
  std::optional<SysmanTile> sysman_;
  std::optional<TileFiles> files_;
  std::shared_ptr<DrmClients> clients_;
  ClientActivity client_activity_;
  std::string memory_region_;
  bool is_whole_card_;
  bool is_integrated_;
  bool has_engine_counter_ = false;
  bool is_only_awake_ = false;
  std::array<Sensor, 2> energy_files_uj_;  ///< The card's and the package's.
  std::optional<std::size_t> energy_source_;
  DriverCounter energy_uj_;
  Sensor power_cap_uw_, voltage_mv_, temperature_, memory_temperature_;
};

std::vector<IntelCard> find_cards(const SystemRoot& hardware, FoundGpus& found) {
  std::vector<IntelCard> cards;
  for (PciCard& pci : find_drm_cards(hardware, "0x8086")) {
    if (pci.driver != "i915" && pci.driver != "xe") continue;
    IntelCard& card = cards.emplace_back(IntelCard{std::move(pci)});
    card.tile_folders = find_tile_folders(hardware, card);
  }
  for (SysmanCard& sysman : find_sysman_cards(found)) {
    auto card =
        std::ranges::find_if(cards, [&](const IntelCard& one) { return one.pci.address == sysman.address; });
    if (card == cards.end()) card = cards.insert(cards.end(), {card_at(sysman.address)});
    card->sysman = std::move(sysman);
  }
  return cards;
}

}  // namespace

void find_intel_gpus(const SystemRoot& hardware, FoundGpus& found) {
  const auto clients = std::make_shared<DrmClients>(hardware);
  for (const IntelCard& card : find_cards(hardware, found)) {
    for (std::size_t tile = 0; tile < card.tiles(); ++tile) {
      auto gpu = std::make_unique<IntelGpu>(hardware, card, tile, clients);
      gpu->identity = identify(hardware, card.pci, card.tiles() > 1 ? Reading(tile) : std::nullopt);
      gpu->identity.package_devices = card.tiles();
      gpu->identity.name = card.sysman ? card.sysman->name : "Intel GPU " + card.pci.model;
      gpu->identity.source = card.sysman ? "Level Zero" : card.pci.driver;
      found.devices.push_back({.gpu = std::move(gpu),
                               .vendor = Vendor::intel,
                               .device_file = card.pci.render_file,
                               .integrated = card.is_integrated()});
    }
  }
}

}  // namespace jobcard
