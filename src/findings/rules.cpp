#include <array>

#include "findings/rule.hpp"
#include "model/printable.hpp"

namespace jobcard {

// Each is defined in the file of its name under rules/.
// clang-format off
#define JOBCARD_RULES(RULE) \
  /* Request */ \
  \
  /* Placement */ \
  RULE(threads_share_cpu) RULE(oversubscribed) RULE(numa_spread) RULE(cpu_throttled) RULE(noisy_neighbour) \
  \
  /* Parallelism */ \
  RULE(mpi_imbalance) RULE(mpi_bound) RULE(thread_imbalance) RULE(serial_phase) RULE(slow_node) \
  \
  /* GPU */ \
  \
  /* Memory, I/O and energy */ \
  \
  /* Hangs */ \
  RULE(suspected_hang)

// clang-format on

#define JOBCARD_DECLARE(name) extern const Rule name;
#define JOBCARD_ADDRESS(name) &rules::name,

namespace rules {
JOBCARD_RULES(JOBCARD_DECLARE)
}  // namespace rules

std::span<const Rule* const> all_rules() {
  static constexpr std::array list{JOBCARD_RULES(JOBCARD_ADDRESS)};
  return list;
}

Result<const Rule*> find_rule(std::string_view id) {
  for (const Rule* rule : all_rules()) {
    if (rule->id == id) return rule;
  }
  return Error{"there is no finding '" + printable(id, 60) + "'", "", "'jobcard explain' lists them."};
}

}  // namespace jobcard
