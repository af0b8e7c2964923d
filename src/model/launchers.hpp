#pragma once

#include "model/scan.hpp"

namespace jobcard {

/// Whether a program of this name starts ranks, perhaps on other nodes.
inline bool is_launcher(std::string_view name) {
  return list_contains("mpirun,mpiexec,orterun,prterun,srun", take_until(name, '.'));
}

}  // namespace jobcard
