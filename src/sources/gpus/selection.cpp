// Which GPUs are this process's: those it may open, as each vendor's runtime narrows them by its variables.
#include "sources/gpus/selection.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "model/scan.hpp"
#include "sources/gpus/sysfs.hpp"

namespace jobcard {
namespace {

constexpr const char* cuda_devices = "CUDA_VISIBLE_DEVICES";
constexpr const char* rocr_devices = "ROCR_VISIBLE_DEVICES";
constexpr const char* hip_devices = "HIP_VISIBLE_DEVICES";
constexpr const char* opencl_devices = "GPU_DEVICE_ORDINAL";
constexpr const char* level_zero_devices = "ZE_AFFINITY_MASK";
constexpr const char* level_zero_hierarchy = "ZE_FLAT_DEVICE_HIERARCHY";
constexpr const char* step_gpus = "SLURM_STEP_GPUS";
constexpr const char* job_gpus = "SLURM_JOB_GPUS";
constexpr std::array signs_of_gpus{cuda_devices,       rocr_devices, hip_devices, opencl_devices,
                                   level_zero_devices, step_gpus,    job_gpus};

using Devices = std::vector<FoundGpu*>;
using Setting = std::optional<std::string_view>;

/// The first that is set. Empty is not the same as unset.
Setting setting(std::initializer_list<const char*> names) {
  for (const char* const name : names) {
    if (const char* const value = std::getenv(name)) return value;
  }
  return std::nullopt;
}

bool in_job_without_gpus() {
  return setting({"SLURM_JOB_ID"}) &&
         std::ranges::none_of(signs_of_gpus, [](const char* name) { return setting({name}).has_value(); });
}

/// access(2) asks the device cgroup too, and does not start the device as opening it would.
bool is_denied(const SystemRoot& hardware, const std::string& device_file, int mode = R_OK | W_OK) {
  return !device_file.empty() && ::access(hardware.path(device_file).c_str(), mode) != 0 &&
         (errno == EPERM || errno == EACCES);
}

std::vector<Devices> one_by_one(const Devices& devices) {
  std::vector<Devices> units;
  for (FoundGpu* const device : devices) units.push_back({device});
  return units;
}

std::vector<Devices> card_by_card(const Devices& devices) {
  std::vector<Devices> cards;
  for (FoundGpu* const device : devices) {
    if (cards.empty() || cards.back().front()->gpu->identity.address != device->gpu->identity.address)
      cards.emplace_back();
    cards.back().push_back(device);
  }
  return cards;
}

Devices at_index(std::string_view entry, const std::vector<Devices>& units) {
  const auto index = parse_number<std::size_t>(entry);
  return index && *index < units.size() ? units[*index] : Devices{};
}

/// Nothing if it is the start of more than one UUID.
Devices with_uuid(std::string_view entry, const Devices& devices) {
  if (entry.size() <= std::string_view("GPU-").size()) return {};
  const std::string start = upper_case(entry);
  Devices named;
  std::string_view match;
  for (FoundGpu* const device : devices) {  // NOLINT(misc-const-correctness): `named` takes it.
    for (const std::string& uuid : device->uuids) {
      if (!upper_case(uuid).starts_with(start)) continue;
      if (!match.empty() && match != uuid) return {};
      match = uuid;
      named.push_back(device);
    }
  }
  return named;
}

/// A list in CUDA's and ROCm's syntax, which ends at an entry that names nothing new.
Devices listed(std::string_view list, const Devices& devices, const std::vector<Devices>& units) {
  Devices chosen;
  while (!list.empty()) {
    const std::string_view entry = trim(take_until(list, ','));
    const Devices named = parse_integer(entry) ? at_index(entry, units) : with_uuid(entry, devices);
    if (named.empty() || std::ranges::find(chosen, named.front()) != chosen.end()) break;
    chosen.insert(chosen.end(), named.begin(), named.end());
  }
  return chosen;
}

// Each of the next three gives nothing if none of its variables is set.

std::optional<Devices> visible_to_cuda(const Devices& devices) {
  const Setting list = setting({cuda_devices});
  if (!list) return std::nullopt;
  return listed(*list, devices, card_by_card(devices));
}

std::optional<Devices> visible_to_rocm(const Devices& all) {
  const Setting lower = setting({rocr_devices});
  const Setting upper = setting({hip_devices, cuda_devices, opencl_devices});
  if (!lower && !upper) return std::nullopt;
  Devices devices;
  std::ranges::copy_if(all, std::back_inserter(devices),
                       [](const FoundGpu* device) { return device->kfd_node.has_value(); });
  std::ranges::sort(devices, [](const FoundGpu* a, const FoundGpu* b) { return a->kfd_node < b->kfd_node; });
  if (devices.empty()) devices = all;
  if (lower) devices = listed(*lower, devices, one_by_one(devices));
  // Slurm writes one list into all of these. It means the same devices each time, not a list within a list.
  if (upper && upper != lower) devices = listed(*upper, devices, one_by_one(devices));
  return devices;
}

/// Level Zero passes over a bad entry, and takes an empty mask for none.
std::optional<Devices> visible_to_level_zero(const Devices& devices) {
  std::string_view mask = setting({level_zero_devices}).value_or("");
  if (mask.empty() || mask == "default") return std::nullopt;
  const bool counts_cards = setting({level_zero_hierarchy}) == "COMPOSITE" || mask.contains('.');
  const std::vector<Devices> units = counts_cards ? card_by_card(devices) : one_by_one(devices);
  Devices chosen;
  while (!mask.empty()) {
    std::string_view entry = trim(take_until(mask, ','));
    Devices named = at_index(take_until(entry, '.'), units);
    if (!entry.empty()) named = at_index(take_until(entry, '.'), one_by_one(named));
    chosen.insert(chosen.end(), named.begin(), named.end());
  }
  return chosen;
}

/// With no variable of the vendor's. Slurm's own list is node-wide, and is needed only where no device cgroup
/// has cut the devices down to it.
Devices visible_by_default(Devices devices) {
  std::erase_if(devices, [](const FoundGpu* device) { return device->integrated; });
  const Setting list = setting({step_gpus, job_gpus});
  if (list && std::ssize(card_by_card(devices)) > std::count(list->begin(), list->end(), ',') + 1) {
    std::erase_if(devices, [&](const FoundGpu* device) {
      return !list_contains(*list, std::to_string(device->gpu->identity.index.value_or(-1)));
    });
  }
  return devices;
}

}  // namespace

void select_gpus(const SystemRoot& hardware, std::vector<FoundGpu>& devices) {
  for (FoundGpu& device : devices) device.gpu->identity.selected = 0;
  if (in_job_without_gpus()) return;
  for (const auto& [vendor, visible] :
       {std::pair{Vendor::nvidia, &visible_to_cuda}, std::pair{Vendor::amd, &visible_to_rocm},
        std::pair{Vendor::intel, &visible_to_level_zero}}) {
    Devices allowed;
    for (FoundGpu& device : devices) {
      if (device.vendor == vendor && !device.denied && !is_denied(hardware, device.device_file))
        allowed.push_back(&device);
    }
    for (FoundGpu* const device : visible(allowed).value_or(visible_by_default(allowed))) {
      if (!device->integrated) device->gpu->identity.selected = 1;
    }
  }
}

std::string describe_gpu_access(const SystemRoot& hardware) {
  if (in_job_without_gpus()) return "none";
  std::string text;
  const auto add_variable = [&](const char* name) {
    if (const Setting value = setting({name})) text.append(name).append("=").append(*value).append(" ");
  };
  std::ranges::for_each(signs_of_gpus, add_variable);
  add_variable(level_zero_hierarchy);
  const auto add_denied = [&](const std::string& folder, std::string_view stem, int mode) {
    for (const std::string& file : numbered_paths(hardware, folder, stem)) {
      if (is_denied(hardware, file, mode)) text.append("!").append(file).append(" ");
    }
  };
  // Listing /dev is the dear part.
  if (hardware.has("/dev/nvidiactl")) {
    add_denied("/dev", "nvidia", R_OK | W_OK);
    add_denied("/dev/nvidia-caps", "nvidia-cap", R_OK);  // These stand for MIG slices.
  }
  add_denied("/dev/dri", "renderD", R_OK | W_OK);
  return text;
}

}  // namespace jobcard
