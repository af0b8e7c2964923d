// NVIDIA's GPUs and MIG slices, through NVML. None of its queries makes a context on the device.
#include <algorithm>
#include <bit>
#include <utility>

#include "model/scan.hpp"
#include "sources/gpus/found_gpu.hpp"
#include "sources/gpus/nvidia_gpm.hpp"
#include "sources/gpus/readings.hpp"
#include "sources/gpus/sysfs.hpp"

namespace jobcard {
namespace {

/// The number that `call` writes to its last argument.
template <class Number = unsigned, class Call, class... Arguments>
Reading ask(Call& call, Arguments... arguments) {
  Number value = 0;
  return call(arguments..., &value) == nvml::success ? known(value) : std::nullopt;
}

std::string ask_text(nvml::Call<nvml::Device, char*, unsigned>& call, nvml::Device device) {
  std::array<char, nvml::text_size + 1> text{};
  return call(device, text.data(), nvml::text_size) == nvml::success ? text.data() : "";
}

Reading value_of(const nvml::Field& field) {
  if (field.status != nvml::success) return std::nullopt;
  switch (field.type) {
    case nvml::double_type:
      return rounded(std::bit_cast<double>(field.bits));
    case nvml::unsigned_type:
      return static_cast<std::uint32_t>(field.bits);
    case nvml::int_type:
      return static_cast<std::int32_t>(field.bits);
    case nvml::short_type:
      return static_cast<std::uint16_t>(field.bits);
    default:
      return known(field.bits);
  }
}

/// The figures that one call gives together.
class Fields {
 public:
  explicit Fields(bool whole_card) {
    if (!whole_card) wanted_.resize(1);
  }

  void read(nvml::Calls& calls, nvml::Device card, GpuRecord& record) {
    std::vector<nvml::Field> fields;
    fields.reserve(wanted_.size());
    for (const Wanted& one : wanted_) fields.push_back({one.id, one.scope, 0, 0, 0, nvml::not_found, 0});
    if (fields.empty() || calls.fields(card, static_cast<int>(fields.size()), fields.data()) != nvml::success)
      return;
    for (std::size_t at = fields.size(); at-- > 0;) {
      record.*wanted_[at].member = wanted_[at].figure(value_of(fields[at]));
      if (nvml::Library::is_final(fields[at].status))
        wanted_.erase(wanted_.begin() + static_cast<std::ptrdiff_t>(at));
    }
  }

 private:
  enum class Kind { gauge, counter, narrow_counter };
  struct Wanted {
    unsigned id = 0;
    unsigned scope = 0;
    Reading GpuRecord::* member = nullptr;
    std::int64_t factor = 1;
    Kind kind = Kind::gauge;
    DriverCounter counter{};

    Reading figure(Reading value) {
      if (kind == Kind::gauge) return scaled(positive(value), factor);
      // With 32 bits it can go round several times between samples, so it must first show that it has more.
      if (kind == Kind::narrow_counter && value > UINT32_MAX) kind = Kind::counter;
      return kind == Kind::counter ? scaled(counter.total(value), factor) : std::nullopt;
    }
  };

  std::vector<Wanted> wanted_{
      {nvml::memory_heat_field, 0, &GpuRecord::memory_temperature_millidegrees, 1000, Kind::gauge},
      {nvml::corrected_field, 0, &GpuRecord::corrected_errors, 1, Kind::counter},
      {nvml::uncorrected_field, 0, &GpuRecord::uncorrected_errors, 1, Kind::counter},
      {nvml::link_sent_field, nvml::all_links, &GpuRecord::link_sent_bytes, kibibyte, Kind::counter},
      {nvml::link_received_field, nvml::all_links, &GpuRecord::link_received_bytes, kibibyte, Kind::counter},
      {nvml::pcie_sent_field, 0, &GpuRecord::pcie_sent_bytes, 1, Kind::narrow_counter},
      {nvml::pcie_received_field, 0, &GpuRecord::pcie_received_bytes, 1, Kind::narrow_counter},
  };
};

class NvidiaGpu final : public Gpu {
 public:
  /// For a whole card `device` is `card`, and there is no `instance`.
  NvidiaGpu(nvml::Device card, nvml::Device device, std::optional<unsigned> instance)
      : card_(card), device_(device), fields_(card == device), gpm_(card, instance) {}

  void read(GpuRecord& record, std::int64_t now_us) override {
    if (device_ == card_) read_activity(record);
    read_memory(record);
    fields_.read(calls_, card_, record);
    add_gpm(record, gpm_.read(now_us));
    record.clock_khz = scaled(ask(calls_.sm_clock_mhz, card_, nvml::sm_clock), 1000);
    record.memory_clock_khz = scaled(ask(calls_.memory_clock_mhz, card_, nvml::memory_clock), 1000);
    record.temperature_millidegrees = scaled(ask(calls_.temperature_c, card_, nvml::chip_sensor), 1000);
    record.power_mw = ask(calls_.power_mw, card_);
    record.power_cap_mw = ask(calls_.power_cap_mw, card_);
    record.energy_mj = energy_mj_.total(positive(ask<std::uint64_t>(calls_.energy_mj, card_)));
    if (const Reading reasons = ask<std::uint64_t>(calls_.reasons, card_)) {
      const auto has = [&](unsigned mask) { return (*reasons & mask) != 0; };
      // The hardware's slowdown is also flagged when heat is its cause.
      Throttling{
          .power = has(nvml::power_cap_reason),
          .heat = has(nvml::soft_heat_reason | nvml::hard_heat_reason),
          .hardware = has(nvml::brake_reason) || (has(nvml::slowdown_reason) && !has(nvml::hard_heat_reason))}
          .note_in(record);
    }
  }

  std::vector<GpuProcess> processes(const std::vector<pid_t>& /*job_pids*/) override {
    constexpr unsigned most_pids = 1U << 22;
    std::vector<GpuProcess> users;
    for (nvml::ProcessCall* const call : {&calls_.computing, &calls_.under_mps, &calls_.drawing}) {
      for (const nvml::Process& process : list(*call)) {
        const auto pid = static_cast<pid_t>(process.pid);
        const bool is_new =
            std::ranges::none_of(users, [&](const GpuProcess& user) { return user.pid == pid; });
        if (is_new && process.pid > 0 && process.pid <= most_pids)
          users.push_back({pid, known(process.memory_bytes)});
      }
    }
    return users;
  }

 private:
  void read_activity(GpuRecord& record) {
    if (nvml::Utilization rates{}; calls_.utilization(card_, &rates) == nvml::success) {
      record.utilization_millipercent = from_percent(rates.gpu_percent);
      record.memory_activity_millipercent = from_percent(rates.memory_percent);
    }
    for (auto* const engine : {&calls_.encoder, &calls_.decoder}) {
      unsigned percent = 0;
      unsigned period_us = 0;
      if ((*engine)(card_, &percent, &period_us) != nvml::success) continue;
      record.video_activity_millipercent =
          std::max(record.video_activity_millipercent, from_percent(percent));
    }
  }

  void read_memory(GpuRecord& record) {
    nvml::Memory memory{nvml::memory_version, 0, 0, 0, 0};
    const unsigned status = calls_.memory(device_, &memory);
    if (status == nvml::success) {
      record.memory_total_bytes = known(memory.total_bytes);
      record.memory_used_bytes = known(memory.used_bytes);
    } else if (nvml::OldMemory old{};
               nvml::Library::is_final(status) && calls_.old_memory(device_, &old) == nvml::success) {
      record.memory_total_bytes = known(old.total_bytes);
      record.memory_used_bytes = known(old.used_bytes);
    }
    if (nvml::VisibleMemory visible{}; calls_.visible_memory(device_, &visible) == nvml::success) {
      record.visible_memory_total_bytes = known(visible.total_bytes);
      record.visible_memory_used_bytes = known(visible.used_bytes);
    }
  }

  void add_gpm(GpuRecord& record, const GpuRecord& gpm) {
    for (const auto level : {&GpuRecord::multiprocessor_activity_millipercent,
                             &GpuRecord::occupancy_millipercent, &GpuRecord::tensor_activity_millipercent}) {
      record.*level = gpm.*level;
    }
    if (device_ != card_) {
      record.utilization_millipercent = gpm.utilization_millipercent;
      record.memory_activity_millipercent = gpm.memory_activity_millipercent;
    }
    // A counter keeps to the source that gave it first, because the two have different origins.
    for (Traffic& traffic : traffic_) {
      Reading& bytes = record.*traffic.member;
      if (!traffic.from_gpm && (bytes || gpm.*traffic.member)) traffic.from_gpm = !bytes;
      if (traffic.from_gpm.value_or(false)) bytes = gpm.*traffic.member;
    }
  }

  std::vector<nvml::Process> list(nvml::ProcessCall& call) {
    unsigned room = 32;
    for (int attempt = 0; attempt < 3; ++attempt) {
      // Twice the room that we speak of: some drivers wrote longer records.
      std::vector<nvml::Process> found(2 * std::size_t{room});
      unsigned count = room;
      const unsigned status = call(device_, &count, found.data());
      if (status == nvml::success) {
        found.resize(std::min(count, room));
        return found;
      }
      if (status != nvml::insufficient_size) break;
      room = std::min(std::max(count, room), 1U << 16) * 2;
    }
    return {};
  }

  struct Traffic {
    Reading GpuRecord::* member = nullptr;
    std::optional<bool> from_gpm{};
  };

  nvml::Calls calls_;
  nvml::Device card_;
  nvml::Device device_;
  Fields fields_;
  Gpm gpm_;
  DriverCounter energy_mj_;
  std::array<Traffic, 4> traffic_{{{&GpuRecord::pcie_sent_bytes},
                                   {&GpuRecord::pcie_received_bytes},
                                   {&GpuRecord::link_sent_bytes},
                                   {&GpuRecord::link_received_bytes}}};
};

std::string describe_status(unsigned status) {
  switch (status) {
    case nvml::no_permission:
      return "no permission";
    case nvml::function_not_found:
      return "the library is too old";
    case nvml::gpu_is_lost:
      return "a GPU has fallen off the bus";
    case nvml::driver_mismatch:
      return "the library's version is not the driver's";
    default:
      return "error " + std::to_string(status);
  }
}

/// The 3 of "NVIDIA A100 MIG 3g.20gb": how many of the card's places for slices it takes.
std::int64_t places_taken(std::string_view name) {
  const std::size_t end = name.rfind("g.");
  return end != std::string_view::npos && end > 0 ? parse_integer(name.substr(end - 1, 1)).value_or(1) : 1;
}

/// The slices of a card that we may see.
std::vector<FoundGpu> find_slices(nvml::Device handle, const FoundGpu& card) {
  nvml::Calls calls;
  unsigned mode = 0;
  unsigned pending_mode = 0;
  if (calls.mig_mode(handle, &mode, &pending_mode) != nvml::success || mode != nvml::mig_enabled) return {};
  std::vector<FoundGpu> slices;
  const GpuRecord& whole = card.gpu->identity;
  const std::int64_t places = ask(calls.most_slices, handle).value_or(0);
  std::int64_t taken = 0;
  for (unsigned place = 0; std::cmp_less(place, places); ++place) {
    nvml::Calls own;
    nvml::Device device = nullptr;
    if (own.slice(handle, place, &device) != nvml::success) continue;
    const Reading instance = ask(own.gpu_instance, device);
    const std::string uuid = ask_text(own.uuid, device);
    if (!instance || uuid.empty()) continue;
    const std::string old_uuid = "MIG-" + whole.id + "/" + std::to_string(*instance) + "/" +
                                 std::to_string(ask(own.compute_instance, device).value_or(0));
    FoundGpu slice{std::make_unique<NvidiaGpu>(handle, device, *instance),
                   Vendor::nvidia,
                   card.device_file,
                   {whole.id, uuid}};
    if (old_uuid != uuid) slice.uuids.push_back(old_uuid);
    slice.gpu->identity = whole;
    slice.gpu->identity.id = uuid;
    slice.gpu->identity.name = ask_text(own.name, device);
    taken += places_taken(slice.gpu->identity.name);
    slices.push_back(std::move(slice));
  }
  // Other jobs' slices are hidden from us, so room for one more must be taken for one more.
  for (FoundGpu& slice : slices)
    slice.gpu->identity.package_devices = std::ssize(slices) + (taken < places ? 1 : 0);
  return slices;
}

unsigned add_card(const SystemRoot& hardware, unsigned index, FoundGpus& found) {
  nvml::Calls calls;
  nvml::Device handle = nullptr;
  if (const unsigned status = calls.device(index, &handle); status != nvml::success) return status;
  FoundGpu card{std::make_unique<NvidiaGpu>(handle, handle, std::nullopt), Vendor::nvidia};
  GpuRecord& identity = card.gpu->identity;
  if (nvml::PciInfo pci{}; calls.pci(handle, &pci) == nvml::success) {
    identity = identify(hardware, card_at(pci_address(pci.domain, pci.bus, pci.device, 0)));
  }
  if (const std::string uuid = ask_text(calls.uuid, handle); !uuid.empty())
    identity.id = identity.package = uuid;
  if (identity.id.empty()) return nvml::not_supported;
  card.uuids = {identity.id};
  identity.name = ask_text(calls.name, handle);
  identity.source = "NVML";
  if (const Reading minor = ask(calls.minor_number, handle))
    card.device_file = "/dev/nvidia" + std::to_string(*minor);
  std::erase(found.unseen_addresses, identity.address);

  std::vector<FoundGpu> slices = find_slices(handle, card);
  if (slices.empty()) found.devices.push_back(std::move(card));
  std::ranges::move(slices, std::back_inserter(found.devices));
  return nvml::success;
}

}  // namespace

void find_nvidia_gpus(const SystemRoot& hardware, FoundGpus& found) {
  if (nvml::Library::handle() == nullptr) return;
  nvml::Calls calls;
  unsigned count = 0;
  unsigned status = calls.init();
  if (status == nvml::success) status = calls.count(&count);
  if (status == nvml::driver_not_loaded || status == nvml::library_not_found) return;
  if (status != nvml::success)
    return found.note_gap("NVIDIA's library NVML did not start: " + describe_status(status));
  // Under a device cgroup NVML leaves out other jobs' GPUs, but the driver's own list has them.
  found.unseen_addresses = folder_entries(hardware, "/proc/driver/nvidia/gpus");
  for (unsigned index = 0; index < count; ++index) {
    status = add_card(hardware, index, found);
    if (status != nvml::success && status != nvml::no_permission) {
      found.note_gap("NVML cannot open GPU " + std::to_string(index) + ": " + describe_status(status));
    }
  }
}

}  // namespace jobcard
