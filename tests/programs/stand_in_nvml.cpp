// A libnvidia-ml.so.1 that reads its GPUs from the file in STAND_IN_NVML. The first line is `library`, and a
// `slice` is of the `gpu` before it. Whatever a line lacks is not supported.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "sources/gpus/nvml_abi.hpp"
#include "stand_in.hpp"

using namespace jobcard::nvml;
using stand_in::Line;

namespace {

std::vector<Line> lines() { return stand_in::read_lines("STAND_IN_NVML"); }

/// With `kernels=FILE`, utilization and processes are those of what use_gpu has run of late.
void take_kernels(Line& line) {
  constexpr double window_s = 0.25;
  const double now_s = stand_in::now_s();
  std::ifstream file(line.text("kernels"));
  std::map<std::string, double> busy_s_by_pid;
  std::string pid;
  for (double start_s = 0, end_s = 0; file >> pid >> start_s >> end_s;) {
    if (end_s > now_s - 1)
      busy_s_by_pid[pid] += std::max(std::min(end_s, now_s) - std::max(start_s, now_s - window_s), 0.0);
  }
  double busy_s = 0;
  for (const auto& [user, own_s] : busy_s_by_pid) {
    busy_s += own_s;
    line.values["pids"] += user + ":1073741824+";
  }
  line.values["busy"] = std::to_string(std::lround(100 * std::min(busy_s / window_s, 1.0)));
}

Line line_for(Device device) {
  Line line = lines().at(stand_in::line_of(device));
  if (line.has("kernels")) take_kernels(line);
  return line;
}

/// As under a device cgroup, a GPU whose `device_file` is denied is left out and takes no index.
std::vector<Device> present_gpus() {
  std::vector<Device> gpus;
  const std::vector<Line> all = lines();
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (all[at].kind == "gpu" && !all[at].is_denied()) gpus.push_back(stand_in::handle_of(at));
  }
  return gpus;
}

template <class Fill>
unsigned answer(Device device, const std::string& key, const Fill& fill) {
  const Line line = line_for(device);
  stand_in::note_query(line, key);
  if (!line.has(key)) return not_supported;
  fill(line);
  return success;
}

unsigned give(Device device, const std::string& key, unsigned* value) {
  return answer(device, key, [&](const Line& line) { *value = line.number(key); });
}

unsigned give_text(Device device, const std::string& key, char* text, unsigned size) {
  return answer(device, key, [&](const Line& line) { std::strncpy(text, line.text(key).c_str(), size - 1); });
}

std::uint64_t bytes(const Line& line, const std::string& key) {
  return line.number<std::uint64_t>(key) << 20U;
}

Device slice_of(Device card, unsigned place) {
  const std::vector<Line> all = lines();
  for (std::size_t at = stand_in::line_of(card) + 1; at < all.size() && all[at].kind == "slice"; ++at) {
    if (all[at].number("place") == place) return stand_in::handle_of(at);
  }
  return nullptr;
}

struct Sample {
  Device device;
  double time_s;
};

constexpr unsigned first_instance = 3;  // So that it cannot be taken for the slice's place.

}  // namespace

extern "C" {

unsigned nvmlInit_v2() {
  if (lines().empty()) return driver_not_loaded;
  stand_in::sleep_s(lines().front().number<double>("init_s"));
  return lines().front().number("init_status");
}

unsigned nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(present_gpus().size());
  return success;
}

unsigned nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  if (index >= present_gpus().size()) return invalid_argument;
  *device = present_gpus()[index];
  return line_for(*device).number("open_status");
}

unsigned nvmlDeviceGetUUID(Device device, char* text, unsigned size) {
  return give_text(device, "uuid", text, size);
}
unsigned nvmlDeviceGetName(Device device, char* text, unsigned size) {
  return give_text(device, "name", text, size);
}
unsigned nvmlDeviceGetMinorNumber(Device device, unsigned* minor) { return give(device, "minor", minor); }
unsigned nvmlDeviceGetPowerUsage(Device device, unsigned* mw) { return give(device, "power_mw", mw); }
unsigned nvmlDeviceGetEnforcedPowerLimit(Device device, unsigned* mw) { return give(device, "cap_mw", mw); }
unsigned nvmlDeviceGetMaxMigDeviceCount(Device device, unsigned* count) {
  return give(device, "places", count);
}

unsigned nvmlDeviceGetPciInfo_v3(Device device, PciInfo* pci) {
  return answer(device, "bus", [&](const Line& line) { *pci = {{}, 0, line.number("bus"), 0, 0, 0, {}}; });
}

unsigned nvmlDeviceGetMigMode(Device device, unsigned* mode, unsigned* pending) {
  return answer(device, "places", [&](const Line&) { *mode = *pending = mig_enabled; });
}

unsigned nvmlDeviceGetMigDeviceHandleByIndex(Device card, unsigned place, Device* slice) {
  *slice = slice_of(card, place);
  return *slice != nullptr ? success : not_found;
}

unsigned nvmlDeviceGetGpuInstanceId(Device device, unsigned* id) {
  return answer(device, "place", [&](const Line& line) { *id = first_instance + line.number("place"); });
}

unsigned nvmlDeviceGetUtilizationRates(Device device, Utilization* rates) {
  return answer(device, "busy",
                [&](const Line& line) { *rates = {line.number("busy"), line.number("memory_busy")}; });
}

unsigned nvmlDeviceGetDecoderUtilization(Device device, unsigned* percent, unsigned* period_us) {
  *period_us = 100'000;
  return give(device, "decoder", percent);
}

unsigned nvmlDeviceGetMemoryInfo_v2(Device device, Memory* memory) {
  if (memory->version != memory_version) return struct_mismatch;
  return answer(device, "reserved_mib", [&](const Line& line) {
    *memory = {memory_version, bytes(line, "total_mib"), bytes(line, "reserved_mib"), 0,
               bytes(line, "used_mib")};
    memory->free_bytes = memory->total_bytes - memory->reserved_bytes - memory->used_bytes;
  });
}

unsigned nvmlDeviceGetMemoryInfo(Device device, OldMemory* memory) {
  return answer(device, "total_mib", [&](const Line& line) {
    const std::uint64_t used = bytes(line, "used_mib") + bytes(line, "reserved_mib");
    *memory = {bytes(line, "total_mib"), bytes(line, "total_mib") - used, used};
  });
}

unsigned nvmlDeviceGetBAR1MemoryInfo(Device device, VisibleMemory* memory) {
  return answer(device, "bar_mib", [&](const Line& line) {
    *memory = {bytes(line, "bar_mib"), bytes(line, "bar_mib") - bytes(line, "bar_used_mib"),
               bytes(line, "bar_used_mib")};
  });
}

unsigned nvmlDeviceGetClockInfo(Device device, unsigned clock, unsigned* mhz) {
  if (clock != sm_clock && clock != memory_clock) return not_supported;
  return give(device, clock == sm_clock ? "clock_mhz" : "memory_mhz", mhz);
}

unsigned nvmlDeviceGetTemperature(Device device, unsigned sensor, unsigned* degrees) {
  return sensor == chip_sensor ? give(device, "temperature", degrees) : invalid_argument;
}

unsigned nvmlDeviceGetTotalEnergyConsumption(Device device, std::uint64_t* mj) {
  return answer(device, "energy_mw", [&](const Line& line) { *mj = line.counter("energy_mw"); });
}

/// By its older name only.
unsigned nvmlDeviceGetCurrentClocksThrottleReasons(Device device, std::uint64_t* mask) {
  return answer(device, "reasons", [&](const Line& line) { *mask = line.number("reasons"); });
}

/// `field_N` is a value, and `rate_N` a counter's rise in a second. With `narrow`, counters have 32 bits.
unsigned nvmlDeviceGetFieldValues(Device device, int count, Field* fields) {
  const Line line = line_for(device);
  for (Field* field = fields; field != fields + count; ++field) {
    const std::string value = "field_" + std::to_string(field->id);
    const std::string rate = "rate_" + std::to_string(field->id);
    stand_in::note_query(line, value);
    const bool of_links = field->id == link_sent_field || field->id == link_received_field;
    field->status = (line.has(value) || line.has(rate)) && (field->scope == all_links) == of_links
                        ? success
                        : not_supported;
    constexpr std::uint64_t high_bits = 0xabcULL << 32U;  // In a 32-bit value they are left-overs.
    field->type = line.has(rate) ? wide_type : unsigned_type;
    field->bits = high_bits + (line.has(rate) ? line.counter(rate) : line.number(value));
    if (line.has("narrow")) field->bits &= UINT32_MAX;
  }
  return success;
}

unsigned nvmlDeviceGetComputeRunningProcesses_v3(Device device, unsigned* count, Process* processes) {
  const auto users = line_for(device).processes();
  const unsigned room = *count;
  *count = static_cast<unsigned>(users.size());
  if (*count > room) return insufficient_size;
  for (const auto& [pid, memory_bytes] : users) *processes++ = {pid, memory_bytes, UINT32_MAX, UINT32_MAX};
  return success;
}

unsigned nvmlGpmQueryDeviceSupport(Device device, GpmSupport* support) {
  return support->version == gpm_support_version ? give(device, "gpm", &support->is_supported)
                                                 : struct_mismatch;
}

unsigned nvmlGpmSampleAlloc(GpmSample* sample) {
  *sample = new Sample{};
  return success;
}

unsigned nvmlGpmSampleFree(GpmSample sample) {
  delete static_cast<Sample*>(sample);
  return success;
}

unsigned nvmlGpmSampleGet(Device device, GpmSample sample) {
  *static_cast<Sample*>(sample) = {device, stand_in::now_s()};
  return device != nullptr ? success : invalid_argument;
}

unsigned nvmlGpmMigSampleGet(Device card, unsigned instance, GpmSample sample) {
  return nvmlGpmSampleGet(slice_of(card, instance - first_instance), sample);
}

/// `gpm_N` is the value of metric N.
unsigned nvmlGpmMetricsGet(GpmRequest* request) {
  const auto* const earlier = static_cast<Sample*>(request->earlier);
  const auto* const later = static_cast<Sample*>(request->later);
  if (request->version != gpm_request_version) return struct_mismatch;
  if (earlier->device != later->device || later->time_s <= earlier->time_s) return invalid_argument;
  const Line line = line_for(later->device);
  for (std::size_t at = 0; at < request->count; ++at) {
    GpmMetric& metric = request->metrics.at(at);
    const std::string key = "gpm_" + std::to_string(metric.id);
    metric.status = line.has(key) ? success : not_supported;
    metric.value = line.number<double>(key);
  }
  return success;
}

}  // extern "C"
