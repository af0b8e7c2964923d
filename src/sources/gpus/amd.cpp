// AMD's GPUs, dies and partitions, through amdgpu's files.
#include <algorithm>

#include "model/scan.hpp"
#include "sources/gpus/amd_metrics.hpp"
#include "sources/gpus/found_gpu.hpp"
#include "sources/gpus/kfd.hpp"
#include "sources/gpus/readings.hpp"
#include "sources/gpus/sysfs.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t range_of_32_bits = std::int64_t{1} << 32;

/// Radeons leave the energy counter at zero or fill it with nonsense. It is passed on only while it comes
/// within a factor of two of what the power readings add up to.
class CheckedEnergy {
 public:
  Reading update_mj(Reading steps, Reading power_mw, std::int64_t now_us) {
    const Reading rise = steps_.rise(steps);
    const Reading span_us = time_us_.rise(now_us);
    const Reading earlier_mw = std::exchange(power_mw_, power_mw);
    if (!rise || !span_us || !power_mw || !earlier_mw) return std::nullopt;
    counted_mj_ += static_cast<double>(*rise) * 1000 / 65536;
    expected_mj_ +=
        (static_cast<double>(*power_mw) + static_cast<double>(*earlier_mw)) / 2 * to_seconds(*span_us);
    const bool agrees = counted_mj_ > expected_mj_ / 2 && counted_mj_ < expected_mj_ * 2;
    return agrees ? rounded(counted_mj_) : std::nullopt;
  }

 private:
  DriverCounter steps_{range_of_32_bits};  // Some chips have no more bits, though the table has.
  DriverCounter time_us_;
  Reading power_mw_;
  double counted_mj_ = 0;
  double expected_mj_ = 0;
};

/// The files of a PCI device that tell of its package's power.
struct PowerFiles {
  PowerFiles(const SystemRoot& root, const std::string& folder, const Hwmon& hwmon)
      : sleep(root, folder),
        table(root, folder + "/gpu_metrics"),
        mean_uw(hwmon.first_of({"power1_average"})),
        present_uw(hwmon.first_of({"power1_input"})),
        cap_uw(hwmon.first_of({"power1_cap"})) {}

  /// False if this is a die that leaves power to the other.
  bool read(const AmdMetrics& metrics, GpuRecord& record, std::int64_t now_us) {
    record.power_mw = scaled(metrics.power_w, 1000);
    if (!record.power_mw) record.power_mw = mean_uw.number(1, 1000);
    if (!record.power_mw) record.power_mw = present_uw.number(1, 1000);
    record.power_mw = positive(record.power_mw);
    if (!record.power_mw) return false;
    record.power_cap_mw = positive(cap_uw.number(1, 1000));
    record.energy_mj = energy.update_mj(metrics.energy_steps, record.power_mw, now_us);
    return true;
  }

  SleepState sleep;
  Sensor table;
  Sensor mean_uw;
  Sensor present_uw;
  Sensor cap_uw;
  CheckedEnergy energy;
};

struct MemoryFiles {
  MemoryFiles(const SystemRoot& root, const std::string& stem)
      : used_bytes(root, stem + "_used"), total_bytes(parse_integer(read_word(root, stem + "_total"))) {}

  Sensor used_bytes;
  Reading total_bytes;
};

/// The mean since the last sample where the accumulator works, and otherwise the present value.
Reading activity(Reading sum_rise, Reading span_ns, Reading present) {
  constexpr std::int64_t shortest_span_ns = 20'000'000;
  const Reading mean =
      span_ns >= shortest_span_ns ? share(scaled(positive(sum_rise), 10'000), span_ns) : std::nullopt;
  return mean ? mean : present;
}

/// One PCI device, and how it stands to others.
struct AmdCard {
  PciCard pci;
  std::vector<KfdNode> nodes{};
  std::string package{};
  std::string other_die_folder{};
  bool integrated = false;
};

class AmdGpu final : public Gpu {
 public:
  AmdGpu(const SystemRoot& root, const AmdCard& card, const Hwmon& hwmon, const KfdNode& node,
         bool is_partition)
      : own_(root, card.pci.device_folder, hwmon),
        integrated_(card.integrated),
        users_(root, node.gpu_id),
        vram_(root, card.pci.device_folder + "/mem_info_vram"),
        visible_(root, card.pci.device_folder + "/mem_info_vis_vram"),
        gtt_(root, card.pci.device_folder + "/mem_info_gtt"),
        busy_percent_(root, card.pci.device_folder + "/gpu_busy_percent"),
        memory_busy_percent_(root, card.pci.device_folder + "/mem_busy_percent"),
        errors_(root, card.pci.device_folder + "/ras/umc_err_count"),
        temperature_(hwmon.labelled("temp", {"edge", "junction"})),
        memory_temperature_(hwmon.labelled("temp", {"mem"})),
        clock_hz_(hwmon.first_of({"freq1_input"})),
        memory_clock_hz_(hwmon.first_of({"freq2_input"})),
        voltage_mv_(hwmon.first_of({"in0_input"})) {
    if (!card.other_die_folder.empty()) {
      other_die_.emplace(root, card.other_die_folder, Hwmon(root, card.other_die_folder, "amdgpu"));
    }
    if (is_partition) {
      partition_ = {node.function, node.dies};
      vram_.total_bytes = node.memory_bytes;
    }
  }

  void read(GpuRecord& record, std::int64_t now_us) override {
    read_memory(record);
    if (own_.sleep.is_asleep()) {
      record.utilization_millipercent = record.memory_activity_millipercent = 0;
      return;
    }
    const AmdMetrics metrics = parse_amd_metrics(own_.table.text(), partition_.value_or(AmdPartition{}));
    // The card's activity and traffic would charge a partition with its neighbours'.
    if (partition_) {
      record.utilization_millipercent = from_percent(metrics.partition_busy_percent);
    } else {
      read_activity(metrics, record);
      read_counts(metrics, record);
    }
    read_state(metrics, record);
    read_throttling(metrics, record);
    // An integrated GPU gives the processor's power, which has a meter of its own.
    if (integrated_ || own_.read(metrics, record, now_us)) return;
    if (other_die_ && !other_die_->sleep.is_asleep())
      other_die_->read(parse_amd_metrics(other_die_->table.text()), record, now_us);
  }

  std::vector<GpuProcess> processes(const std::vector<pid_t>& /*job_pids*/) override {
    return users_.read().value_or(std::vector<GpuProcess>{});
  }

 private:
  /// The kernel keeps these counts itself, so they wake nothing.
  void read_memory(GpuRecord& record) {
    record.memory_total_bytes = vram_.total_bytes;
    if (partition_) {
      const auto users = users_.read();
      if (!users) return;
      record.memory_used_bytes = 0;
      for (const GpuProcess& user : *users) add_known(record.memory_used_bytes, user.memory_bytes);
      return;
    }
    record.memory_used_bytes = vram_.used_bytes.number();
    record.visible_memory_used_bytes = visible_.used_bytes.number();
    record.visible_memory_total_bytes = visible_.total_bytes;
    record.host_memory_used_bytes = gtt_.used_bytes.number();
    record.host_memory_total_bytes = gtt_.total_bytes;
  }

  void read_activity(const AmdMetrics& metrics, GpuRecord& record) {
    const Reading span_ns = time_ns_.rise(metrics.time_ns);
    const Reading busy = metrics.busy_percent ? metrics.busy_percent : busy_percent_.number();
    const Reading memory =
        metrics.memory_busy_percent ? metrics.memory_busy_percent : memory_busy_percent_.number();
    record.utilization_millipercent = activity(busy_sum_.rise(metrics.busy_sum), span_ns, from_percent(busy));
    record.memory_activity_millipercent =
        activity(memory_busy_sum_.rise(metrics.memory_busy_sum), span_ns, from_percent(memory));
    record.video_activity_millipercent = from_percent(metrics.video_percent);
  }

  void read_counts(const AmdMetrics& metrics, GpuRecord& record) {
    record.link_received_bytes = scaled(link_read_kib_.total(metrics.link_read_kib), kibibyte);
    record.link_sent_bytes = scaled(link_written_kib_.total(metrics.link_written_kib), kibibyte);
    const std::string_view errors = errors_.text();
    record.corrected_errors = corrected_.total(find_integer(errors, "ce:"));
    record.uncorrected_errors = uncorrected_.total(find_integer(errors, "ue:"));
  }

  /// Each text file is another question to the firmware, so it is read only for what the table lacks.
  void read_state(const AmdMetrics& metrics, GpuRecord& record) {
    const auto thousands = [](Reading value, Sensor& otherwise, std::int64_t divisor) {
      return value ? scaled(value, 1000) : otherwise.number(1, divisor);
    };
    record.temperature_millidegrees =
        thousands(metrics.edge_c > 0 ? metrics.edge_c : positive(metrics.hotspot_c), temperature_, 1);
    record.memory_temperature_millidegrees = positive(thousands(metrics.memory_c, memory_temperature_, 1));
    record.clock_khz = thousands(metrics.clock_mhz, clock_hz_, 1000);
    record.memory_clock_khz = thousands(metrics.memory_clock_mhz, memory_clock_hz_, 1000);
    record.soc_clock_khz = scaled(metrics.soc_clock_mhz, 1000);
    record.voltage_mv = metrics.voltage_mv ? metrics.voltage_mv : voltage_mv_.number();
  }

  void read_throttling(const AmdMetrics& metrics, GpuRecord& record) {
    if (metrics.throttle_mask) {
      const auto has = [&](int first_bit) { return (*metrics.throttle_mask >> first_bit & 0xffff) != 0; };
      Throttling{.power = has(0), .current = has(16), .heat = has(32)}.note_in(record);
    }
    const Reading ticks = ticks_.rise(metrics.ticks);
    const Reading power = share(power_ticks_.rise(metrics.power_ticks), ticks);
    const Reading heat = std::max(share(heat_ticks_.rise(metrics.heat_ticks), ticks),
                                  share(memory_heat_ticks_.rise(metrics.memory_heat_ticks), ticks));
    const Reading alarm = share(alarm_ticks_.rise(metrics.alarm_ticks), ticks);
    if (const Reading longest = std::max({power, heat, alarm})) {
      record.throttled_millipercent = longest;  // They may overlap, so they cannot be added.
      record.throttle_causes =
          Throttling{.power = power > 0, .heat = heat > 0, .hardware = alarm > 0}.causes();
    }
  }

  PowerFiles own_;
  std::optional<PowerFiles> other_die_;
  std::optional<AmdPartition> partition_;
  bool integrated_;
  KfdProcesses users_;
  MemoryFiles vram_, visible_, gtt_;
  Sensor busy_percent_, memory_busy_percent_, errors_;
  Sensor temperature_, memory_temperature_, clock_hz_, memory_clock_hz_, voltage_mv_;
  DriverCounter time_ns_, link_read_kib_, link_written_kib_, corrected_, uncorrected_;
  DriverCounter busy_sum_{range_of_32_bits}, memory_busy_sum_{range_of_32_bits};
  DriverCounter ticks_{range_of_32_bits}, power_ticks_{range_of_32_bits}, alarm_ticks_{range_of_32_bits};
  DriverCounter heat_ticks_{range_of_32_bits}, memory_heat_ticks_{range_of_32_bits};
};

std::vector<AmdCard> find_cards(const SystemRoot& hardware, const KfdTopology& topology) {
  std::vector<AmdCard> cards;
  for (PciCard& pci : find_drm_cards(hardware, "0x1002")) {
    if (pci.driver != "radeon") cards.push_back({std::move(pci)});  // That driver's chips only draw.
  }
  const auto card_with = [&](const std::string& address) {
    return std::ranges::find_if(cards, [&](const AmdCard& card) { return card.pci.address == address; });
  };
  for (const KfdNode& node : topology.nodes) {
    auto card = card_with(node.address);
    if (card == cards.end()) card = card_with(node.card_address);
    if (card == cards.end()) card = cards.insert(cards.end(), {card_at(node.card_address)});
    if (card->pci.model.empty()) card->pci.model = node.model;
    card->nodes.push_back(node);
  }
  std::ranges::sort(cards, [](const AmdCard& a, const AmdCard& b) { return a.pci.address < b.pci.address; });
  return cards;
}

bool is_one_of_two_dies(const AmdCard& card) { return card.pci.model == "7408" || card.pci.model == "740C"; }

/// The two dies of an MI250 or MI250X are neighbours in PCI order.
void pair_dies(std::vector<AmdCard>& cards) {
  if (std::count_if(cards.begin(), cards.end(), is_one_of_two_dies) % 2 != 0) return;
  AmdCard* first = nullptr;
  for (AmdCard& card : cards) {
    if (!is_one_of_two_dies(card)) continue;
    if (first != nullptr) {
      card.package = first->pci.address;
      card.other_die_folder = first->pci.device_folder;
      first->other_die_folder = card.pci.device_folder;
    }
    first = first == nullptr ? &card : nullptr;
  }
}

/// Also those that the device cgroup hides from us.
std::int64_t count_partitions(const SystemRoot& hardware, const AmdCard& card) {
  std::int64_t count = std::max<std::int64_t>(std::ssize(card.nodes), 1);
  for (const KfdNode& node : card.nodes) {
    if (node.address != card.pci.address)
      count = std::max(count, static_cast<std::int64_t>(node.function) + 1);
  }
  const std::string mode = read_word(hardware, card.pci.device_folder + "/current_compute_partition");
  if (!list_contains("DPX,TPX,QPX,CPX", mode)) return count;
  const Reading told =
      parse_amd_metrics(Sensor(hardware, card.pci.device_folder + "/gpu_metrics").text()).partitions;
  return std::max(count, told > 1 ? *told : 2);
}

std::string name_of(const SystemRoot& hardware, const PciCard& card) {
  const std::string product = read_word(hardware, card.device_folder + "/product_name");
  if (product.empty()) return "AMD GPU " + card.model;
  return product.starts_with("AMD") ? product : "AMD " + product;
}

void add_card(const SystemRoot& hardware, AmdCard& card, bool some_denied, FoundGpus& found) {
  const Hwmon hwmon(hardware, card.pci.device_folder, "amdgpu");
  card.integrated =
      static_cast<bool>(hwmon.labelled("in", {"vddnb"}));  // Only a processor has a north bridge.
  const bool has_nodes = !card.nodes.empty();
  const std::int64_t partitions = has_nodes ? count_partitions(hardware, card) : 1;
  if (!has_nodes) {
    KfdNode& stand_in = card.nodes.emplace_back();
    stand_in.render_file = card.pci.render_file;
    stand_in.uuid = "GPU-" + read_word(hardware, card.pci.device_folder + "/unique_id");
  }
  for (const KfdNode& node : card.nodes) {
    auto gpu = std::make_unique<AmdGpu>(hardware, card, hwmon, node, partitions > 1);
    gpu->identity = identify(hardware, card.pci, partitions > 1 ? Reading(node.function) : std::nullopt);
    if (!card.package.empty()) gpu->identity.package = card.package;
    gpu->identity.package_devices = is_one_of_two_dies(card) ? 2 : partitions;
    gpu->identity.name = name_of(hardware, card.pci);
    gpu->identity.source = "amdgpu";
    found.devices.push_back({.gpu = std::move(gpu),
                             .vendor = Vendor::amd,
                             .device_file = node.render_file,
                             .uuids = {node.uuid},
                             .kfd_node = has_nodes ? Reading(node.number) : std::nullopt,
                             .denied = !has_nodes && some_denied,
                             .integrated = card.integrated});
  }
}

}  // namespace

void find_amd_gpus(const SystemRoot& hardware, FoundGpus& found) {
  const KfdTopology topology = read_kfd_topology(hardware);
  std::vector<AmdCard> cards = find_cards(hardware, topology);
  pair_dies(cards);
  for (AmdCard& card : cards) add_card(hardware, card, topology.some_denied, found);
}

}  // namespace jobcard
