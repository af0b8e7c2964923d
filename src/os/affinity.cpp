#include "os/affinity.hpp"

#include <sched.h>

#include <array>

namespace jobcard {
namespace {
using KernelMask = std::array<cpu_set_t, CpuSet::capacity / CPU_SETSIZE>;
}

CpuSet affinity_of(pid_t thread) {
  KernelMask mask{};
  CpuSet cpus;
  if (::sched_getaffinity(thread, sizeof mask, mask.data()) != 0) return cpus;
  for (int cpu = 0, left = CPU_COUNT_S(sizeof mask, mask.data()); left > 0; ++cpu) {
    if (!CPU_ISSET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data())) continue;
    cpus.insert(cpu);
    --left;
  }
  return cpus;
}

void set_own_affinity(const CpuSet& cpus) {
  KernelMask mask{};
  for (const int cpu : cpus.members()) CPU_SET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data());
  ::sched_setaffinity(0, sizeof mask, mask.data());
}

}  // namespace jobcard
