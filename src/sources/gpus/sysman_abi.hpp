#pragma once
// The part of Level Zero's Sysman that we use, so that jobcard builds without Intel's kit. The comment on
// each line is the vendor's name, by which tests/cli/test_gpus_abi.py compares it with zes_api.h.

#include <array>
#include <cstdint>

#include "sources/gpus/vendor_call.hpp"

namespace jobcard::zes {

using Handle = void*;

constexpr unsigned success = 0;                 // ZE_RESULT_SUCCESS
constexpr unsigned no_permission = 0x70010000;  // ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS
constexpr unsigned no_driver = 0x78000001;      // ZE_RESULT_ERROR_UNINITIALIZED
constexpr unsigned not_supported = 0x78000003;  // ZE_RESULT_ERROR_UNSUPPORTED_FEATURE

constexpr unsigned gpus_only = 1;        // ZE_INIT_FLAG_GPU_ONLY
constexpr unsigned integrated_flag = 1;  // ZE_DEVICE_PROPERTY_FLAG_INTEGRATED
constexpr unsigned gpu_type = 1;         // ZE_DEVICE_TYPE_GPU
constexpr unsigned all_engines = 0;      // ZES_ENGINE_GROUP_ALL
constexpr unsigned compute_engines = 1;  // ZES_ENGINE_GROUP_COMPUTE_ALL
constexpr unsigned media_engines = 2;    // ZES_ENGINE_GROUP_MEDIA_ALL
constexpr unsigned on_device = 1;        // ZES_MEM_LOC_DEVICE
constexpr unsigned gpu_clock = 0;        // ZES_FREQ_DOMAIN_GPU
constexpr unsigned memory_clock = 1;     // ZES_FREQ_DOMAIN_MEMORY
constexpr unsigned gpu_sensor = 1;       // ZES_TEMP_SENSORS_GPU
constexpr unsigned memory_sensor = 2;    // ZES_TEMP_SENSORS_MEMORY

constexpr unsigned mean_power_reason = 1;   // ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP
constexpr unsigned burst_power_reason = 2;  // ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP
constexpr unsigned current_reason = 4;      // ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT
constexpr unsigned heat_reason = 8;         // ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT
constexpr unsigned supply_reason = 16;      // ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT

constexpr unsigned core_tag = 0x3;           // ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES
constexpr unsigned device_tag = 0x1;         // ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES
constexpr unsigned pci_tag = 0x2;            // ZES_STRUCTURE_TYPE_PCI_PROPERTIES
constexpr unsigned engine_tag = 0x5;         // ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES
constexpr unsigned clock_tag = 0x9;          // ZES_STRUCTURE_TYPE_FREQ_PROPERTIES
constexpr unsigned memory_tag = 0xb;         // ZES_STRUCTURE_TYPE_MEM_PROPERTIES
constexpr unsigned power_tag = 0xd;          // ZES_STRUCTURE_TYPE_POWER_PROPERTIES
constexpr unsigned sensor_tag = 0x14;        // ZES_STRUCTURE_TYPE_TEMP_PROPERTIES
constexpr unsigned process_tag = 0x16;       // ZES_STRUCTURE_TYPE_PROCESS_STATE
constexpr unsigned clock_state_tag = 0x1b;   // ZES_STRUCTURE_TYPE_FREQ_STATE
constexpr unsigned memory_state_tag = 0x1e;  // ZES_STRUCTURE_TYPE_MEM_STATE

struct CoreProperties {     // ze_device_properties_t
  unsigned tag = core_tag;  // stype
  void* next{};             // pNext
  unsigned type{};          // type
  unsigned vendor{};        // vendorId
  unsigned model{};         // deviceId
  unsigned flags{};         // flags
  std::array<std::uint64_t, 10> unused{};
  std::array<char, 256> name{};  // name
};

struct DeviceProperties {     // zes_device_properties_t
  unsigned tag = device_tag;  // stype
  void* next{};               // pNext
  CoreProperties core;        // core
  unsigned tiles{};           // numSubdevices
  std::array<char, 384> unused{};
};

struct PciProperties {     // zes_pci_properties_t
  unsigned tag = pci_tag;  // stype
  void* next{};            // pNext
  unsigned domain{};       // address.domain
  unsigned bus{};          // address.bus
  unsigned device{};       // address.device
  unsigned function{};     // address.function
  std::array<std::uint64_t, 3> unused{};
};

struct EngineProperties {     // zes_engine_properties_t
  unsigned tag = engine_tag;  // stype
  void* next{};               // pNext
  unsigned kind{};            // type
  std::uint8_t on_tile{};     // onSubdevice
  unsigned tile{};            // subdeviceId
};

struct EngineActivity {       // zes_engine_stats_t
  std::uint64_t active_us{};  // activeTime
  std::uint64_t time_us{};    // timestamp
};

struct MemoryProperties {     // zes_mem_properties_t
  unsigned tag = memory_tag;  // stype
  void* next{};               // pNext
  unsigned technology{};      // type
  std::uint8_t on_tile{};     // onSubdevice
  unsigned tile{};            // subdeviceId
  unsigned kind{};            // location
  std::array<std::uint64_t, 2> unused{};
};

struct MemoryState {                // zes_mem_state_t
  unsigned tag = memory_state_tag;  // stype
  void* next{};                     // pNext
  unsigned health{};                // health
  std::uint64_t free_bytes{};       // free
  std::uint64_t total_bytes{};      // size
};

struct PowerProperties {     // zes_power_properties_t
  unsigned tag = power_tag;  // stype
  void* next{};              // pNext
  std::uint8_t on_tile{};    // onSubdevice
  unsigned tile{};           // subdeviceId
  std::array<unsigned, 4> unused{};
};

struct Energy {               // zes_power_energy_counter_t
  std::uint64_t energy_uj{};  // energy
  std::uint64_t time_us{};    // timestamp
};

struct ClockProperties {     // zes_freq_properties_t
  unsigned tag = clock_tag;  // stype
  void* next{};              // pNext
  unsigned kind{};           // type
  std::uint8_t on_tile{};    // onSubdevice
  unsigned tile{};           // subdeviceId
  std::array<unsigned, 5> unused{};
};

struct ClockState {                // zes_freq_state_t
  unsigned tag = clock_state_tag;  // stype
  void* next{};                    // pNext
  double voltage_v{};              // currentVoltage
  std::array<double, 3> unused{};
  double actual_mhz{};  // actual
  unsigned reasons{};   // throttleReasons
};

struct SensorProperties {     // zes_temp_properties_t
  unsigned tag = sensor_tag;  // stype
  void* next{};               // pNext
  unsigned kind{};            // type
  std::uint8_t on_tile{};     // onSubdevice
  unsigned tile{};            // subdeviceId
  std::array<double, 2> unused{};
};

struct Process {                 // zes_process_state_t
  unsigned tag = process_tag;    // stype
  void* next{};                  // pNext
  unsigned pid{};                // processId
  std::uint64_t memory_bytes{};  // memSize
  std::uint64_t shared_bytes{};  // sharedSize
  unsigned engines{};            // engines
};

struct Library {
  static constexpr unsigned missing = not_supported;
  static bool is_final(unsigned status) { return status == not_supported || status == no_permission; }
  static void* handle() {
    static void* const library = ::dlopen("libze_loader.so.1", RTLD_LAZY | RTLD_LOCAL);
    return library;
  }
};

template <class... Arguments>
using Call = VendorCall<Library, Arguments...>;
using ListCall = Call<Handle, unsigned*, Handle*>;

struct Calls {
  Call<unsigned> init{"zesInit"};
  Call<unsigned*, Handle*> drivers{"zesDriverGet"};
  ListCall devices{"zesDeviceGet"};
  Call<unsigned> old_init{"zeInit"};
  Call<unsigned*, Handle*> old_drivers{"zeDriverGet"};
  ListCall old_devices{"zeDeviceGet"};
  Call<Handle, DeviceProperties*> device{"zesDeviceGetProperties"};
  Call<Handle, PciProperties*> pci{"zesDevicePciGetProperties"};
  ListCall engines{"zesDeviceEnumEngineGroups"};
  Call<Handle, EngineProperties*> engine{"zesEngineGetProperties"};
  ListCall memories{"zesDeviceEnumMemoryModules"};
  Call<Handle, MemoryProperties*> memory{"zesMemoryGetProperties"};
  ListCall powers{"zesDeviceEnumPowerDomains"};
  Call<Handle, PowerProperties*> power{"zesPowerGetProperties"};
  ListCall clocks{"zesDeviceEnumFrequencyDomains"};
  Call<Handle, ClockProperties*> clock{"zesFrequencyGetProperties"};
  ListCall sensors{"zesDeviceEnumTemperatureSensors"};
  Call<Handle, SensorProperties*> sensor{"zesTemperatureGetProperties"};
  Call<Handle, EngineActivity*> activity{"zesEngineGetActivity"};
  Call<Handle, MemoryState*> memory_state{"zesMemoryGetState"};
  Call<Handle, Energy*> energy{"zesPowerGetEnergyCounter"};
  Call<Handle, ClockState*> clock_state{"zesFrequencyGetState"};
  Call<Handle, double*> temperature_c{"zesTemperatureGetState"};
  Call<Handle, unsigned*, Process*> processes{"zesDeviceProcessesGetState"};
};

}  // namespace jobcard::zes
