#include "sources/kernel_waits.hpp"

#include <algorithm>
#include <array>

namespace jobcard {

/// File systems wait in too many places to list, so this lists what else blocks a job's threads.
std::optional<bool> is_storage_wait(std::string_view wchan) {
  static constexpr auto others = std::to_array<std::string_view>({
      "fork",          "clone",
      "exit",          "de_thread",
      "coredump",  // Other tasks.
      "refrigerator",  "freez",
      "cgroup",        "rcu",
      "flush_work",    "affine",
      "stop_",  // The kernel's own work.
      "migrat",        "over_high",
      "lru_add_drain", "perf_",  //
      "rwsem",         "vm_",
      "vma",           "_mm",
      "munmap",        "mremap",
      "mprotect",      "madvise",  // The address space's lock.
      "brk",           "user_addr_fault",
      "do_page_fault", "user_pages",  //
      "os_acquire",    "nv_",
      "uvm_",          "amdgpu",
      "kfd_",          "dma_fence",
      "drm_",          "i915",  // GPUs and fabrics.
      "mlx",           "uverbs",
      "cxi_",
  });
  if (wchan.empty() || wchan == "0") return std::nullopt;
  return !wchan.starts_with("mmap_") &&
         std::ranges::none_of(others, [&](std::string_view part) { return wchan.contains(part); });
}

}  // namespace jobcard
