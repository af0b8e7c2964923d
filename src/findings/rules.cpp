#include <array>

#include "findings/rule.hpp"
#include "model/printable.hpp"

namespace jobcard {

// Each is defined in the file of its name under rules/.
// clang-format off
#define JOBCARD_RULES(RULE) \
  /* Request */ \
  RULE(idle_cores) \
  RULE(idle_nodes) \
  RULE(memory_unused) \
  RULE(time_unused) \
  RULE(out_of_memory) \
  RULE(time_limit) \
  \
  /* Placement */ \
  RULE(threads_share_cpu) RULE(oversubscribed) RULE(numa_spread) RULE(cpu_throttled) RULE(noisy_neighbour) \
  \
  /* Parallelism */ \
  RULE(mpi_imbalance) RULE(mpi_bound) RULE(thread_imbalance) RULE(serial_phase) RULE(slow_node) \
  \
  /* GPU */ \
  RULE(idle_gpu) \
  RULE(starved_gpu) \
  RULE(ranks_share_gpu) \
  RULE(gpu_memory_full) \
  RULE(gpu_throttled) \
  RULE(gpu_far_from_cpus) \
  \
  /* Memory, I/O and energy */ \
  RULE(memory_growth) \
  RULE(paging) \
  RULE(io_bound) \
  RULE(small_io) \
  RULE(memory_bound) \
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
