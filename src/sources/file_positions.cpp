#include "sources/file_positions.hpp"

#include <fcntl.h>

#include <filesystem>

#include "model/scan.hpp"
#include "sources/task_files.hpp"

namespace jobcard {
namespace {

bool is_file(std::string_view path) {
  const bool is_device = path.starts_with("/dev/") && !path.starts_with("/dev/shm/");
  return path.starts_with('/') && !is_device && !path.starts_with("/proc/") && !path.starts_with("/sys/");
}

}  // namespace

FilePositions read_file_positions(const SystemRoot& root, pid_t pid) {
  constexpr std::size_t most_descriptors = 128;
  const std::string folder = root.path(process_path(pid, "fd/"));
  std::vector<int> descriptors = numbered_entries(folder);
  descriptors.resize(std::min(descriptors.size(), most_descriptors));
  FilePositions positions;
  for (const int descriptor : descriptors) {
    const std::string name = std::to_string(descriptor);
    std::error_code gone;
    if (!is_file(std::filesystem::read_symlink(folder + name, gone).native())) continue;
    const std::string_view info = read_once(root, process_path(pid, "fdinfo/" + name)).value_or("");
    const Reading position = find_integer(info, "pos:");
    const std::string_view octal_flags = find_line(info, "flags:").value_or("");
    if (!position || octal_flags.empty()) continue;
    const int access = (octal_flags.back() - '0') & O_ACCMODE;
    if (access != O_WRONLY) positions.readable[descriptor] = *position;
    if (access != O_RDONLY) positions.writable[descriptor] = *position;
  }
  return positions;
}

}  // namespace jobcard
