#pragma once

#include "model/scan.hpp"

namespace jobcard {

/// Whether a program of this name starts ranks, perhaps on other nodes.
inline bool is_launcher(std::string_view name) {
  return list_contains("mpirun,mpiexec,orterun,prterun,srun", take_until(name, '.'));
}

/// A launcher, or its daemon on a node. Under srun a daemon has the variables of a rank.
inline bool is_part_of_launcher(std::string_view name) {
  return is_launcher(name) || list_contains("orted,prted,hydra_pmi_proxy,pmi_proxy", name);
}

}  // namespace jobcard
