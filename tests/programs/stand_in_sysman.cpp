// A libze_loader.so.1 that reads its GPUs from the file in STAND_IN_SYSMAN. The first line is `library`. An
// `engine`, `memory`, `power`, `clock` or `sensor` is of the `gpu` before it, and perhaps of one `tile`.
#include "sources/gpus/sysman_abi.hpp"
#include "stand_in.hpp"

using namespace jobcard::zes;
using stand_in::Line;

namespace {

std::vector<Line> lines() { return stand_in::read_lines("STAND_IN_SYSMAN"); }
Line line_for(Handle handle) { return lines().at(stand_in::line_of(handle)); }

unsigned list(Handle owner, const std::string& kind, unsigned* count, Handle* handles) {
  const std::vector<Line> all = lines();
  unsigned found = 0;
  for (std::size_t at = stand_in::line_of(owner) + 1;
       at < all.size() && (kind == "gpu" || all[at].kind != "gpu"); ++at) {
    if (all[at].kind != kind) continue;
    if (handles != nullptr && found < *count) handles[found] = stand_in::handle_of(at);
    ++found;
  }
  *count = found;
  return success;
}

template <class Properties>
unsigned describe(Handle handle, Properties* properties) {
  const Line line = line_for(handle);
  properties->on_tile = line.has("tile") ? 1 : 0;
  properties->tile = line.number("tile");
  if constexpr (requires { properties->kind; }) properties->kind = line.number("kind");
  return success;
}

}  // namespace

extern "C" {

/// With `old`, only the older of the two ways to start works.
unsigned zesInit(unsigned /*flags*/) {
  if (lines().empty() || lines().front().has("old")) return no_driver;
  return lines().front().number("init_status");
}

unsigned zeInit(unsigned /*flags*/) {
  // The real one would hide devices under a mask.
  const bool is_set_up =
      std::getenv("ZES_ENABLE_SYSMAN") != nullptr && std::getenv("ZE_AFFINITY_MASK") == nullptr;
  return lines().empty() || !is_set_up ? no_driver : lines().front().number("init_status");
}

unsigned zeDriverGet(unsigned* count, Handle* drivers) {
  if (drivers != nullptr) *drivers = stand_in::handle_of(0);
  *count = 1;
  return success;
}

unsigned zesDriverGet(unsigned* count, Handle* drivers) {
  return lines().front().has("old") ? no_driver : zeDriverGet(count, drivers);
}
unsigned zesDeviceGet(Handle driver, unsigned* count, Handle* all) { return list(driver, "gpu", count, all); }
unsigned zeDeviceGet(Handle driver, unsigned* count, Handle* all) { return list(driver, "gpu", count, all); }
unsigned zesDeviceEnumEngineGroups(Handle gpu, unsigned* count, Handle* all) {
  return list(gpu, "engine", count, all);
}
unsigned zesDeviceEnumMemoryModules(Handle gpu, unsigned* count, Handle* all) {
  return list(gpu, "memory", count, all);
}
unsigned zesDeviceEnumPowerDomains(Handle gpu, unsigned* count, Handle* all) {
  return list(gpu, "power", count, all);
}
unsigned zesDeviceEnumFrequencyDomains(Handle gpu, unsigned* count, Handle* all) {
  return list(gpu, "clock", count, all);
}
unsigned zesDeviceEnumTemperatureSensors(Handle gpu, unsigned* count, Handle* all) {
  return list(gpu, "sensor", count, all);
}
unsigned zesEngineGetProperties(Handle part, EngineProperties* about) { return describe(part, about); }
unsigned zesMemoryGetProperties(Handle part, MemoryProperties* about) { return describe(part, about); }
unsigned zesPowerGetProperties(Handle part, PowerProperties* about) { return describe(part, about); }
unsigned zesFrequencyGetProperties(Handle part, ClockProperties* about) { return describe(part, about); }
unsigned zesTemperatureGetProperties(Handle part, SensorProperties* about) { return describe(part, about); }

unsigned zesDeviceGetProperties(Handle gpu, DeviceProperties* about) {
  const Line line = line_for(gpu);
  about->core.type = gpu_type;
  about->core.flags = line.has("integrated") ? integrated_flag : 0;
  about->tiles = line.number("tiles");
  line.text("name").copy(about->core.name.data(), about->core.name.size() - 1);
  return success;
}

unsigned zesDevicePciGetProperties(Handle gpu, PciProperties* about) {
  about->bus = line_for(gpu).number("bus");
  return success;
}

unsigned zesEngineGetActivity(Handle engine, EngineActivity* activity) {
  const Line line = line_for(engine);
  stand_in::note_query(line, "busy");
  const double time_us = stand_in::now_s() * 1e6;
  *activity = {static_cast<std::uint64_t>(time_us * line.number<double>("busy") / 100),
               static_cast<std::uint64_t>(time_us)};
  return line.has("busy") ? success : no_permission;
}

unsigned zesMemoryGetState(Handle memory, MemoryState* state) {
  const Line line = line_for(memory);
  state->total_bytes = line.number<std::uint64_t>("total_mib") << 20U;
  state->free_bytes = state->total_bytes - (line.number<std::uint64_t>("used_mib") << 20U);
  return success;
}

unsigned zesPowerGetEnergyCounter(Handle power, Energy* energy) {
  *energy = {line_for(power).counter("watts", 1e6), static_cast<std::uint64_t>(stand_in::now_s() * 1e6)};
  return success;
}

unsigned zesFrequencyGetState(Handle clock, ClockState* state) {
  const Line line = line_for(clock);
  state->voltage_v = line.has("volts") ? line.number<double>("volts") : -1;
  state->actual_mhz = line.number<double>("mhz");
  state->reasons = line.number("reasons");
  return success;
}

unsigned zesTemperatureGetState(Handle sensor, double* degrees) {
  *degrees = line_for(sensor).number<double>("degrees");
  return success;
}

unsigned zesDeviceProcessesGetState(Handle gpu, unsigned* count, Process* processes) {
  const unsigned room = processes != nullptr ? *count : 0;
  *count = 0;
  for (const auto& [pid, memory_bytes] : line_for(gpu).processes()) {
    if (*count < room) processes[*count] = {.pid = pid, .memory_bytes = memory_bytes};
    ++*count;
  }
  return success;
}

}  // extern "C"
