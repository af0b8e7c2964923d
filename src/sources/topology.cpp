#include "sources/topology.hpp"

#include <hwloc.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

namespace jobcard {
namespace {

Reading numa_node_of(hwloc_obj_t object) {
  // The first memory attached to the nearest ancestor is the CPU's own; GPU memory and HBM follow it.
  while (object != nullptr && object->memory_first_child == nullptr) object = object->parent;
  if (object == nullptr) return std::nullopt;
  return object->memory_first_child->os_index;
}

}  // namespace

Result<std::vector<CpuRecord>> read_topology() {
  // Plug-ins load GPU and X11 libraries, and the x86 back end moves us across every CPU of the job.
  ::setenv("HWLOC_PLUGINS_PATH", "", 1);
  ::unsetenv("HWLOC_COMPONENTS");
  ::setenv("HWLOC_HIDE_ERRORS", "2", 1);
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return Error{"hwloc did not start", describe_errno(errno)};
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
#if HWLOC_API_VERSION >= 0x00020800
  flags |=
      HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS;
#endif
  hwloc_topology_set_flags(topology, flags);
  if (hwloc_topology_load(topology) != 0) return Error{"hwloc found no topology", describe_errno(errno)};

  std::vector<CpuRecord> cpus;
  for (hwloc_obj_t unit = nullptr;
       (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit)) != nullptr;) {
    const auto index_of = [&](hwloc_obj_type_t type) -> Reading {
      const hwloc_obj* const ancestor = hwloc_get_ancestor_obj_by_type(topology, type, unit);
      return ancestor != nullptr ? Reading(ancestor->logical_index) : std::nullopt;
    };
    CpuRecord& cpu = cpus.emplace_back();
    cpu.cpu = unit->os_index;
    cpu.core = index_of(HWLOC_OBJ_CORE);
    cpu.package = index_of(HWLOC_OBJ_PACKAGE);
    cpu.numa_node = numa_node_of(unit);
  }
  return cpus;
}

}  // namespace jobcard
