#include "sources/page_faults.hpp"

#include "model/scan.hpp"

namespace jobcard {

FaultYield::FaultYield(const SystemRoot& root)
    : vmstat_(root, "/proc/vmstat"),
      page_bytes_(::sysconf(_SC_PAGESIZE)),
      huge_page_bytes_(
          parse_integer(
              trim(read_once(root, "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size").value_or("")))
              .value_or(page_bytes_)) {}

std::int64_t FaultYield::read_huge_faults() {
  return find_integer(vmstat_.read().value_or(""), "thp_fault_alloc").value_or(0);
}

std::int64_t FaultYield::most_bytes(std::int64_t faults, std::int64_t huge_faults_on_node) const {
  const std::int64_t huge = std::max<std::int64_t>(std::min(faults, huge_faults_on_node), 0);
  return (faults - huge) * page_bytes_ + huge * huge_page_bytes_;
}

}  // namespace jobcard
