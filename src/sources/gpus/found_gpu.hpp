#pragma once

#include <string>
#include <vector>

#include "sources/gpus/gpus.hpp"

namespace jobcard {

enum class Vendor { nvidia, amd, intel };

/// A device as its back end found it, with what it takes to tell whether it is the job's.
struct FoundGpu {
  std::unique_ptr<Gpu> gpu;
  Vendor vendor = Vendor::nvidia;
  std::string device_file{};         ///< Empty if it is not known.
  std::vector<std::string> uuids{};  ///< By which a variable may name it.
  Reading kfd_node{};                ///< ROCm counts in this order.
  bool denied = false;               ///< The driver has already refused it to us.
  bool integrated = false;
};

struct FoundGpus {
  std::vector<FoundGpu> devices;
  std::vector<std::string> unseen_addresses;  ///< Of GPUs that their library hides from us.
  std::vector<GapRecord> gaps;

  void note_gap(const std::string& cause) { gaps.push_back({std::string(gpu_gap), cause}); }
};

void find_amd_gpus(const SystemRoot& hardware, FoundGpus& found);
void find_intel_gpus(const SystemRoot& hardware, FoundGpus& found);
void find_nvidia_gpus(const SystemRoot& hardware, FoundGpus& found);

}  // namespace jobcard
