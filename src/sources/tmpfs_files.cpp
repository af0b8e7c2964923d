#include "sources/tmpfs_files.hpp"

#include <fts.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "model/scan.hpp"
#include "segments/message.hpp"
#include "sources/task_files.hpp"

namespace jobcard {

namespace {

constexpr std::int64_t block_bytes = 512;

bool is_nameless_memory(std::string_view path) {
  if (path.contains(segment_file_name)) return false;  // Ours, and nearly all holes.
  return path.ends_with(" (deleted)") && (path.starts_with("/dev/zero") || path.starts_with("/dev/shm/") ||
                                          path.starts_with("/memfd:") || path.starts_with("/SYSV"));
}

std::int64_t parse_address(std::string_view text) {
  std::int64_t address = 0;
  std::from_chars(text.data(), text.data() + text.size(), address, 16);
  return address;
}

}  // namespace

NamelessMemory find_nameless_memory(const SystemRoot& root, const std::vector<pid_t>& pids) {
  std::map<Reading, std::int64_t> mapped_by_inode;
  std::map<Reading, std::int64_t> open_by_inode;
  for (const pid_t pid : pids) {
    const auto maps = root.read(process_path(pid, "maps"));
    for (std::string_view text = maps ? *maps : std::string_view(); !text.empty();) {
      std::string_view line = take_until(text, '\n');
      std::string_view range = take_word(line);
      skip_words(line, 3);
      const Reading inode = take_integer(line);
      if (!is_nameless_memory(trim(line))) continue;
      const std::int64_t begin = parse_address(take_until(range, '-'));
      mapped_by_inode[inode] = std::max(mapped_by_inode[inode], parse_address(range) - begin);
    }
    const std::string folder = root.path(process_path(pid, "fd/"));
    for (const int descriptor : numbered_entries(folder)) {
      const std::string link = folder + std::to_string(descriptor);
      std::error_code gone;
      struct stat file{};
      if (is_nameless_memory(std::filesystem::read_symlink(link, gone).native()) &&
          ::stat(link.c_str(), &file) == 0) {
        open_by_inode[static_cast<std::int64_t>(file.st_ino)] = file.st_blocks * block_bytes;
      }
    }
  }
  NamelessMemory found;
  for (const auto& [inode, size] : open_by_inode) found.open_bytes += size;
  for (const auto& [inode, size] : mapped_by_inode)
    found.only_mapped_bytes += open_by_inode.contains(inode) ? 0 : size;
  return found;
}

std::int64_t fresh_tmpfs_bytes(const SystemRoot& root, const std::vector<Mount>& mounts,
                               std::int64_t since_unix_us) {
  constexpr std::int64_t file_clock_lag_us = 20 * millisecond_us;
  int entries_left = 20'000;
  std::int64_t bytes = 0;
  std::set<std::pair<dev_t, ino_t>> counted;
  for (const Mount& mount : mounts) {
    if (mount.type != "tmpfs" || !list_contains(mount.options, "rw")) continue;
    std::string top = root.path(mount.point);
    const std::array<char*, 2> tops{top.data(), nullptr};
    const std::unique_ptr<FTS, int (*)(FTS*)> walk(
        ::fts_open(tops.data(), FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, nullptr), ::fts_close);
    while (const FTSENT* entry = walk && --entries_left > 0 ? ::fts_read(walk.get()) : nullptr) {
      if (entry->fts_info != FTS_F) continue;
      const struct stat& file = *entry->fts_statp;
      const std::int64_t changed_us = file.st_ctim.tv_sec * second_us + file.st_ctim.tv_nsec / 1000;
      if (file.st_uid == ::geteuid() && changed_us >= since_unix_us - file_clock_lag_us &&
          counted.emplace(file.st_dev, file.st_ino).second) {
        bytes += file.st_blocks * block_bytes;
      }
    }
  }
  return bytes;
}

}  // namespace jobcard
