#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "model/units.hpp"
#include "sources/system_root.hpp"

namespace jobcard {

/// A process's place in a parallel launch, from the variables that its launcher set.
struct Launch {
  std::int64_t rank = 0;
  Reading ranks;
  Reading ranks_on_node;
};

/// One variable of a NUL-separated environment. Empty if it is not set.
std::string_view find_variable(std::string_view environment, std::string_view name);

/// `environment` is NUL-separated, as in /proc/PID/environ. Nothing else is kept from it.
std::optional<Launch> parse_launch(std::string_view environment);
std::optional<Launch> read_launch(const SystemRoot& root, pid_t pid);

/// The process that started this node's ranks: the nearest ancestor that is not part of the same rank.
struct Launcher {
  pid_t pid = 0;
  std::int64_t start_since_boot_us = 0;
};
Launcher find_launcher(const SystemRoot& root, pid_t pid, const Launch& launch);

}  // namespace jobcard
