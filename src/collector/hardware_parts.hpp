#pragma once

#include <deque>

#include "collector/job_gpus.hpp"
#include "recording/sample.hpp"
#include "recording/window.hpp"

namespace jobcard {

/// Keeps the meters and GPUs of the whole recording, and of the time of each step, mark and command.
class HardwareParts {
 public:
  void update(const Sample& sample, const std::vector<JobGpus::Fresh>& fresh);
  void add_to(Snapshot& snapshot) const;

 private:
  struct Gpu {
    GpuRecord before;
    Window<GpuRecord> window;
  };
  struct Stretch {
    Reading part;
    MeterRecord at_start;
    MeterRecord meters;
    std::map<Reading, Gpu> gpus;  ///< By serial.
  };

  Stretch& follow(const PartRecord& part, const MeterRecord& now, const std::vector<JobGpus::Fresh>& fresh);

  Stretch whole_;
  std::map<Reading, Stretch> open_;
  std::deque<Stretch> ended_;
};

}  // namespace jobcard
