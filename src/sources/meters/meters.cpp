#include "sources/meters/meters.hpp"

#include <array>

#include "sources/meters/kinds.hpp"

namespace jobcard {
namespace {

struct Kind {
  std::string_view name;
  FoundMeter (*find)(const SystemRoot& root);
};

constexpr auto kinds = std::to_array<Kind>({
    {"energy", find_energy},
    {"CPU frequency", find_cpu_clock},
    {"uncore frequency", find_uncore_clock},
    {"memory traffic", find_memory_traffic},
    {"InfiniBand", find_infiniband},
    {"Slingshot", find_slingshot},
    {"Lustre", find_lustre},
    {"NFS", find_nfs},
});

}  // namespace

std::vector<FoundMeter> find_meters(const Roots& roots) {
  std::vector<FoundMeter> found;
  for (const Kind& kind : kinds) found.emplace_back(kind.find(roots.hardware)).name = kind.name;
  return found;
}

}  // namespace jobcard
