#include "sources/meters/acpi_levels.hpp"

#include <cerrno>

#include "model/scan.hpp"
#include "sources/meters/attributes.hpp"

namespace jobcard {

Result<std::int64_t> AcpiLevel::read_uw() {
  // Firmware that does not know the power gives all ones, in milliwatts.
  constexpr std::int64_t unknown_uw = std::int64_t{UINT32_MAX} * 1000;
  std::int64_t sum_uw = 0;
  for (KernelFile& file : files) {
    const auto text = file.read();
    if (!text) {
      const bool forbidden = errno == EACCES;
      Error error = file.unreadable();
      error.remedy =
          forbidden ? "An administrator would let users read it." : "An administrator would load acpi_ipmi.";
      return error;
    }
    const Reading power_uw = parse_integer(trim(*text));
    if (!power_uw) return file.malformed();
    if (*power_uw <= 0 || *power_uw >= unknown_uw)
      return Error{"the ACPI power meter shows no power", "",
                   "An administrator would enable it in the firmware."};
    sum_uw += *power_uw;
  }
  return sum_uw;
}

std::vector<AcpiLevel> list_acpi_levels(const SystemRoot& root, const std::vector<std::string>& folders) {
  AcpiLevel node{"ACPI meter", &MeterRecord::node_energy_mj};
  AcpiLevel modules{"Grace module meters", &MeterRecord::module_energy_mj};
  AcpiLevel processors{"Grace meters", &MeterRecord::processor_energy_mj};
  for (const std::string& hwmon : folders) {
    const std::string folder = root.has(hwmon + "power1_average") ? hwmon : hwmon + "device/";
    const std::string label = upper_case(read_word(root, folder + "power1_oem_info"));
    const std::string path = folder + "power1_average";
    if (label.starts_with("MODULE POWER SOCKET")) modules.files.emplace_back(root, path);
    if (label.starts_with("GRACE POWER SOCKET")) processors.files.emplace_back(root, path);
    if (!label.contains("SOCKET")) node.files.emplace_back(root, path);
  }
  std::vector<AcpiLevel> levels;
  // Of several without a known label, none can be taken for the whole node, nor can their sum.
  if (node.files.size() == 1) levels.push_back(std::move(node));
  if (!modules.files.empty() && modules.files.size() >= processors.files.size())
    levels.push_back(std::move(modules));
  if (!processors.files.empty()) levels.push_back(std::move(processors));
  return levels;
}

}  // namespace jobcard
