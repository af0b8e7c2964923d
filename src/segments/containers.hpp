#pragma once

#include <string_view>

namespace jobcard {

/// Programs that carry their environment into a container without libc's `exec`, or to another process.
inline bool is_container_runtime(std::string_view name) {
  return name == "apptainer" || name == "singularity" || name == "shifter" || name == "enroot" ||
         name == "podman" || name == "sarus" || name == "udocker" || name == "proot";
}

}  // namespace jobcard
