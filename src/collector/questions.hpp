#pragma once
// What a running collector can be asked on the sockets that take its orders.

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "model/units.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

namespace question {
inline constexpr std::string_view standing = "standing";
inline constexpr std::string_view census = "census";
}  // namespace question

/// Whether the job moves on one node, and where to read about the others.
struct Standing {
  std::int64_t stalled_us = 0;
  std::int64_t nodes = 1;
  std::int64_t ranks_wrapped = 0;
  std::string run_id;
  std::string folder;
};

/// One living process of the job, and where it is as far as that shows without stopping it.
struct Resident {
  pid_t pid = 0;
  Reading rank{};
  std::string step{};
  std::string call{};    ///< The MPI function that it is in, or polls with.
  std::string region{};  ///< The path of its open regions.
};

/// Nothing if no collector answers there.
std::optional<Standing> ask_standing(const std::string& socket_name);
std::optional<std::vector<Resident>> ask_census(const std::string& socket_name);

void answer_standing(const Descriptor& caller, const Standing& standing);
void answer_census(const Descriptor& caller, const std::vector<Resident>& residents);

}  // namespace jobcard
