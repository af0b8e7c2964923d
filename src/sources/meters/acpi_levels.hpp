#pragma once

#include <string>
#include <vector>

#include "model/hardware_records.hpp"
#include "sources/system_root.hpp"

namespace jobcard {

/// ACPI power meters that do not overlap. Any read of one may run firmware, or wait for a reader that does.
struct AcpiLevel {
  std::string_view name;
  Reading MeterRecord::* member;
  std::vector<KernelFile> files{};

  /// Unknown if any of them fails or shows 0.
  Result<std::int64_t> read_uw();
};

/// Sorts the meters in hwmon's `folders` into levels, the widest first.
std::vector<AcpiLevel> list_acpi_levels(const SystemRoot& root, const std::vector<std::string>& folders);

}  // namespace jobcard
