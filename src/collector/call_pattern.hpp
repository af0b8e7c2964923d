#pragma once
// Finding a program's main loop in the order and the times of its MPI calls.

#include <optional>
#include <span>
#include <vector>

#include "sources/mpi_counts.hpp"

namespace jobcard {

/// One call site that keeps the loop's time.
struct CallPattern {
  std::vector<std::size_t> positions;  ///< Of its calls.
  std::size_t calls_per_iteration = 1;
};

/// Nothing unless the calls repeat through most of the time that leads up to `until_ns`.
std::optional<CallPattern> find_call_pattern(const RecentCalls& recent, std::int64_t until_ns);

}  // namespace jobcard
