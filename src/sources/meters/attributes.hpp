#pragma once
// Looking around in sysfs, for what is read once.

#include <string>
#include <vector>

#include "sources/gpus/sysfs.hpp"

namespace jobcard {

/// The sorted entries of a folder that start with `prefix`. Empty if it cannot be read.
std::vector<std::string> names_in(const SystemRoot& root, std::string_view folder,
                                  std::string_view prefix = {});

std::optional<std::uint64_t> parse_hex_digits(std::string_view digits);

/// The folders in /sys/class/hwmon that a driver of that name has made, each with a slash at its end.
std::vector<std::string> hwmon_folders_of(const SystemRoot& root, std::string_view driver);

/// Why a file gives no number at its start, or nothing if it does. `if_forbidden` is the remedy for that
/// case.
Failure check_number_file(const SystemRoot& root, const std::string& path,
                          std::string_view if_forbidden = {});

}  // namespace jobcard
