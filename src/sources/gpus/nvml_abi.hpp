#pragma once
// The part of NVML that we use, so that jobcard builds without NVIDIA's kit. The comment on each line is the
// vendor's name, by which tests/cli/test_gpus_abi.py compares it with nvml.h.

#include <array>
#include <cstdint>

#include "sources/gpus/vendor_call.hpp"

namespace jobcard::nvml {

using Device = void*;
using GpmSample = void*;

constexpr unsigned success = 0;              // NVML_SUCCESS
constexpr unsigned invalid_argument = 2;     // NVML_ERROR_INVALID_ARGUMENT
constexpr unsigned not_supported = 3;        // NVML_ERROR_NOT_SUPPORTED
constexpr unsigned no_permission = 4;        // NVML_ERROR_NO_PERMISSION
constexpr unsigned not_found = 6;            // NVML_ERROR_NOT_FOUND
constexpr unsigned insufficient_size = 7;    // NVML_ERROR_INSUFFICIENT_SIZE
constexpr unsigned driver_not_loaded = 9;    // NVML_ERROR_DRIVER_NOT_LOADED
constexpr unsigned library_not_found = 12;   // NVML_ERROR_LIBRARY_NOT_FOUND
constexpr unsigned function_not_found = 13;  // NVML_ERROR_FUNCTION_NOT_FOUND
constexpr unsigned gpu_is_lost = 15;         // NVML_ERROR_GPU_IS_LOST
constexpr unsigned driver_mismatch = 18;     // NVML_ERROR_LIB_RM_VERSION_MISMATCH
constexpr unsigned struct_mismatch = 25;     // NVML_ERROR_ARGUMENT_VERSION_MISMATCH

constexpr unsigned text_size = 96;               // NVML_DEVICE_UUID_V2_BUFFER_SIZE
constexpr unsigned sm_clock = 1;                 // NVML_CLOCK_SM
constexpr unsigned memory_clock = 2;             // NVML_CLOCK_MEM
constexpr unsigned chip_sensor = 0;              // NVML_TEMPERATURE_GPU
constexpr unsigned mig_enabled = 1;              // NVML_DEVICE_MIG_ENABLE
constexpr unsigned memory_version = 0x02000028;  // nvmlMemory_v2

constexpr unsigned power_cap_reason = 0x4;   // nvmlClocksEventReasonSwPowerCap
constexpr unsigned slowdown_reason = 0x8;    // nvmlClocksThrottleReasonHwSlowdown
constexpr unsigned soft_heat_reason = 0x20;  // nvmlClocksEventReasonSwThermalSlowdown
constexpr unsigned hard_heat_reason = 0x40;  // nvmlClocksThrottleReasonHwThermalSlowdown
constexpr unsigned brake_reason = 0x80;      // nvmlClocksThrottleReasonHwPowerBrakeSlowdown

constexpr unsigned corrected_field = 3;        // NVML_FI_DEV_ECC_SBE_VOL_TOTAL
constexpr unsigned uncorrected_field = 4;      // NVML_FI_DEV_ECC_DBE_VOL_TOTAL
constexpr unsigned memory_heat_field = 82;     // NVML_FI_DEV_MEMORY_TEMP
constexpr unsigned link_sent_field = 138;      // NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX
constexpr unsigned link_received_field = 139;  // NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX
constexpr unsigned pcie_sent_field = 197;      // NVML_FI_DEV_PCIE_COUNT_TX_BYTES
constexpr unsigned pcie_received_field = 198;  // NVML_FI_DEV_PCIE_COUNT_RX_BYTES
constexpr unsigned all_links = 0xffffffff;     // UINT_MAX

constexpr unsigned double_type = 0;    // NVML_VALUE_TYPE_DOUBLE
constexpr unsigned unsigned_type = 1;  // NVML_VALUE_TYPE_UNSIGNED_INT
constexpr unsigned wide_type = 3;      // NVML_VALUE_TYPE_UNSIGNED_LONG_LONG
constexpr unsigned int_type = 5;       // NVML_VALUE_TYPE_SIGNED_INT
constexpr unsigned short_type = 6;     // NVML_VALUE_TYPE_UNSIGNED_SHORT

constexpr unsigned gpm_support_version = 1;  // NVML_GPM_SUPPORT_VERSION
constexpr unsigned gpm_request_version = 1;  // NVML_GPM_METRICS_GET_VERSION
constexpr unsigned gpm_busy = 1;             // NVML_GPM_METRIC_GRAPHICS_UTIL
constexpr unsigned gpm_multiprocessors = 2;  // NVML_GPM_METRIC_SM_UTIL
constexpr unsigned gpm_occupancy = 3;        // NVML_GPM_METRIC_SM_OCCUPANCY
constexpr unsigned gpm_tensor = 5;           // NVML_GPM_METRIC_ANY_TENSOR_UTIL
constexpr unsigned gpm_memory = 10;          // NVML_GPM_METRIC_DRAM_BW_UTIL
constexpr unsigned gpm_pcie_sent = 20;       // NVML_GPM_METRIC_PCIE_TX_PER_SEC
constexpr unsigned gpm_pcie_received = 21;   // NVML_GPM_METRIC_PCIE_RX_PER_SEC
constexpr unsigned gpm_link_received = 60;   // NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC
constexpr unsigned gpm_link_sent = 61;       // NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC

struct PciInfo {                  // nvmlPciInfo_t
  std::array<char, 16> old_text;  // busIdLegacy
  unsigned domain;                // domain
  unsigned bus;                   // bus
  unsigned device;                // device
  unsigned model;                 // pciDeviceId
  unsigned board;                 // pciSubSystemId
  std::array<char, 32> text;      // busId
};

struct Utilization {        // nvmlUtilization_t
  unsigned gpu_percent;     // gpu
  unsigned memory_percent;  // memory
};

struct OldMemory {            // nvmlMemory_t
  std::uint64_t total_bytes;  // total
  std::uint64_t free_bytes;   // free
  std::uint64_t used_bytes;   // used
};

struct Memory {                  // nvmlMemory_v2_t
  unsigned version;              // version
  std::uint64_t total_bytes;     // total
  std::uint64_t reserved_bytes;  // reserved
  std::uint64_t free_bytes;      // free
  std::uint64_t used_bytes;      // used
};

struct VisibleMemory {        // nvmlBAR1Memory_t
  std::uint64_t total_bytes;  // bar1Total
  std::uint64_t free_bytes;   // bar1Free
  std::uint64_t used_bytes;   // bar1Used
};

struct Process {               // nvmlProcessInfo_t
  unsigned pid;                // pid
  std::uint64_t memory_bytes;  // usedGpuMemory
  unsigned gpu_instance;       // gpuInstanceId
  unsigned compute_instance;   // computeInstanceId
};

struct Field {              // nvmlFieldValue_t
  unsigned id;              // fieldId
  unsigned scope;           // scopeId
  std::int64_t time_us;     // timestamp
  std::int64_t latency_us;  // latencyUsec
  unsigned type;            // valueType
  unsigned status;          // nvmlReturn
  std::uint64_t bits;       // value
};

struct GpmSupport {       // nvmlGpmSupport_t
  unsigned version;       // version
  unsigned is_supported;  // isSupportedDevice
};

struct GpmMetric {             // nvmlGpmMetric_t
  unsigned id;                 // metricId
  unsigned status;             // nvmlReturn
  double value;                // value
  std::array<char*, 3> names;  // metricInfo
};

/// The vendor's array has grown from release to release, so ours is longer.
struct GpmRequest {                     // nvmlGpmMetricsGet_t
  unsigned version;                     // version
  unsigned count;                       // numMetrics
  GpmSample earlier;                    // sample1
  GpmSample later;                      // sample2
  std::array<GpmMetric, 1024> metrics;  // metrics or longer
};

struct Library {
  static constexpr unsigned missing = function_not_found;
  static bool is_final(unsigned status) {
    return status == not_supported || status == no_permission || status == function_not_found ||
           status == struct_mismatch;
  }
  static void* handle() {
    static void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    return library;
  }
};

template <class... Arguments>
using Call = VendorCall<Library, Arguments...>;
using ProcessCall = Call<Device, unsigned*, Process*>;

/// Each device has its own, since each refuses different calls.
struct Calls {
  Call<> init{"nvmlInit_v2"};
  Call<unsigned*> count{"nvmlDeviceGetCount_v2"};
  Call<unsigned, Device*> device{"nvmlDeviceGetHandleByIndex_v2"};
  Call<Device, char*, unsigned> uuid{"nvmlDeviceGetUUID"};
  Call<Device, char*, unsigned> name{"nvmlDeviceGetName"};
  Call<Device, unsigned*> minor_number{"nvmlDeviceGetMinorNumber"};
  Call<Device, PciInfo*> pci{"nvmlDeviceGetPciInfo_v3"};
  Call<Device, unsigned*, unsigned*> mig_mode{"nvmlDeviceGetMigMode"};
  Call<Device, unsigned*> most_slices{"nvmlDeviceGetMaxMigDeviceCount"};
  Call<Device, unsigned, Device*> slice{"nvmlDeviceGetMigDeviceHandleByIndex"};
  Call<Device, unsigned*> gpu_instance{"nvmlDeviceGetGpuInstanceId"};
  Call<Device, unsigned*> compute_instance{"nvmlDeviceGetComputeInstanceId"};
  Call<Device, Utilization*> utilization{"nvmlDeviceGetUtilizationRates"};
  Call<Device, unsigned*, unsigned*> encoder{"nvmlDeviceGetEncoderUtilization"};
  Call<Device, unsigned*, unsigned*> decoder{"nvmlDeviceGetDecoderUtilization"};
  Call<Device, Memory*> memory{"nvmlDeviceGetMemoryInfo_v2"};
  Call<Device, OldMemory*> old_memory{"nvmlDeviceGetMemoryInfo"};
  Call<Device, VisibleMemory*> visible_memory{"nvmlDeviceGetBAR1MemoryInfo"};
  Call<Device, unsigned, unsigned*> sm_clock_mhz{"nvmlDeviceGetClockInfo"};
  Call<Device, unsigned, unsigned*> memory_clock_mhz{"nvmlDeviceGetClockInfo"};
  Call<Device, unsigned, unsigned*> temperature_c{"nvmlDeviceGetTemperature"};
  Call<Device, unsigned*> power_mw{"nvmlDeviceGetPowerUsage"};
  Call<Device, unsigned*> power_cap_mw{"nvmlDeviceGetEnforcedPowerLimit"};
  Call<Device, std::uint64_t*> energy_mj{"nvmlDeviceGetTotalEnergyConsumption"};
  Call<Device, std::uint64_t*> reasons{"nvmlDeviceGetCurrentClocksEventReasons",
                                       "nvmlDeviceGetCurrentClocksThrottleReasons"};
  Call<Device, int, Field*> fields{"nvmlDeviceGetFieldValues"};
  ProcessCall computing{"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"};
  ProcessCall drawing{"nvmlDeviceGetGraphicsRunningProcesses_v3", "nvmlDeviceGetGraphicsRunningProcesses_v2"};
  ProcessCall under_mps{"nvmlDeviceGetMPSComputeRunningProcesses_v3",
                        "nvmlDeviceGetMPSComputeRunningProcesses_v2"};
};

struct GpmCalls {
  Call<Device, GpmSupport*> support{"nvmlGpmQueryDeviceSupport"};
  Call<GpmSample*> allocate{"nvmlGpmSampleAlloc"};
  Call<GpmSample> release{"nvmlGpmSampleFree"};
  Call<Device, GpmSample> sample{"nvmlGpmSampleGet"};
  Call<Device, unsigned, GpmSample> sample_slice{"nvmlGpmMigSampleGet"};
  Call<GpmRequest*> metrics{"nvmlGpmMetricsGet"};
};

}  // namespace jobcard::nvml
