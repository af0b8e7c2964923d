#include "sources/gpus/gpus.hpp"

#include <algorithm>
#include <tuple>

#include "sources/gpus/found_gpu.hpp"
#include "sources/gpus/selection.hpp"

namespace jobcard {
namespace {

/// Integrated GPUs come last, so that they shift nobody's index. The parts of a card keep their order.
void number_in_pci_order(FoundGpus& found) {
  std::ranges::stable_sort(found.devices, [](const FoundGpu& a, const FoundGpu& b) {
    return std::tie(a.integrated, a.gpu->identity.address) < std::tie(b.integrated, b.gpu->identity.address);
  });
  std::int64_t position = 0;
  for (FoundGpu& device : found.devices) {
    GpuRecord& identity = device.gpu->identity;
    const auto comes_before = [&](const std::string& other) {
      return device.integrated || other < identity.address;
    };
    identity.index = position++ + std::count_if(found.unseen_addresses.begin(), found.unseen_addresses.end(),
                                                comes_before);
  }
}

}  // namespace

Gpus open_gpus(const SystemRoot& hardware, std::vector<GapRecord>& gaps) {
  FoundGpus found;
  for (const auto find : {find_nvidia_gpus, find_amd_gpus, find_intel_gpus}) find(hardware, found);
  number_in_pci_order(found);
  select_gpus(hardware, found.devices);
  gaps.insert(gaps.end(), found.gaps.begin(), found.gaps.end());
  Gpus gpus;
  for (FoundGpu& device : found.devices) gpus.push_back(std::move(device.gpu));
  return gpus;
}

}  // namespace jobcard
