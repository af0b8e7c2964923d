#pragma once

#include <string>
#include <vector>

#include "sources/system_root.hpp"

namespace jobcard {

struct Mount {
  std::string root;  ///< The folder of the file system that is shown at `point`.
  std::string point;
  std::string type;
  std::string options;
};

/// From /proc/self/mountinfo. Empty if that cannot be read.
std::vector<Mount> read_mounts(const SystemRoot& root);

}  // namespace jobcard
