#pragma once

#include "sources/system_root.hpp"

namespace jobcard {

/// Processors as far as their events differ.
enum class ProcessorModel {
  other,
  intel_broadwell_on,  ///< Intel's big cores; Haswell, Atom and Xeon Phi lack their events.
  zen1,
  zen2_or_3,
  zen4,
  zen5,
  arm_with_sve,  ///< Neoverse V1, N2 and V2, and A64FX.
};

ProcessorModel read_processor_model(const SystemRoot& root);

}  // namespace jobcard
