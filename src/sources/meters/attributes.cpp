#include "sources/meters/attributes.hpp"

#include <algorithm>
#include <cerrno>

#include "model/scan.hpp"

namespace jobcard {

std::vector<std::string> names_in(const SystemRoot& root, std::string_view folder, std::string_view prefix) {
  std::vector<std::string> names = folder_entries(root, std::string(folder));
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(prefix); });
  std::ranges::sort(names);
  return names;
}

std::optional<std::uint64_t> parse_hex_digits(std::string_view digits) {
  std::uint64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, value, 16);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

std::vector<std::string> hwmon_folders_of(const SystemRoot& root, std::string_view driver) {
  std::vector<std::string> folders;
  for (const std::string& name : names_in(root, "/sys/class/hwmon")) {
    const std::string folder = "/sys/class/hwmon/" + name + "/";
    std::string made_by = read_word(root, folder + "name");
    // Older drivers keep their files with the device.
    if (made_by.empty()) made_by = read_word(root, folder + "device/name");
    if (made_by == driver) folders.push_back(folder);
  }
  return folders;
}

Failure check_number_file(const SystemRoot& root, const std::string& path, std::string_view if_forbidden) {
  KernelFile file(root, path);
  const auto text = file.read();
  if (text) return text->find_first_of("0123456789") == 0 ? Failure() : file.malformed();
  const bool forbidden = errno == EACCES || errno == EPERM;
  Error error = file.unreadable();
  if (forbidden) error.remedy = if_forbidden;
  return error;
}

}  // namespace jobcard
