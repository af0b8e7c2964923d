#pragma once

#include <string>

#include "analysis/figure.hpp"
#include "model/hardware_records.hpp"

namespace jobcard {

/// The best figure that a node has, which is never a sum of meters that overlap.
struct NodeEnergy {
  Figure joules;
  Figure without_gpus_joules;  ///< Without those that we could read.
  std::string source;
  std::string scope;
  bool has_gaps = false;  ///< They were filled at the mean power.
};

/// One of the GPUs' energies, over all the row's time: a driver starts late, and may fall silent.
Figure filled_gpu_joules(const MeterRecord& meters, Reading MeterRecord::* millijoules);

NodeEnergy energy_of_node(const MeterRecord& meters);

}  // namespace jobcard
