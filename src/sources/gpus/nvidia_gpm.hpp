#pragma once

#include "model/hardware_records.hpp"
#include "sources/gpus/nvml_abi.hpp"

namespace jobcard {

/// NVML's performance monitoring, from Hopper on: means between two samples.
class Gpm {
 public:
  /// Of the whole card, or of its MIG instance of this number.
  Gpm(nvml::Device card, std::optional<unsigned> instance);
  Gpm(const Gpm&) = delete;
  Gpm& operator=(const Gpm&) = delete;
  ~Gpm();

  /// Activities, and traffic since the first call. All unknown where GPM is not offered.
  const GpuRecord& read(std::int64_t now_us);

 private:
  void compare_samples(std::int64_t span_us);

  nvml::GpmCalls calls_;
  nvml::Device card_;
  std::optional<unsigned> instance_;
  nvml::GpmSample earlier_ = nullptr;
  nvml::GpmSample later_ = nullptr;
  Reading earlier_us_;
  GpuRecord figures_;
};

}  // namespace jobcard
