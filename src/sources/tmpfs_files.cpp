#include "sources/tmpfs_files.hpp"

#include <fts.h>
#include <sys/stat.h>

#include <array>
#include <memory>
#include <set>

#include "model/scan.hpp"

namespace jobcard {

std::int64_t fresh_tmpfs_bytes(const SystemRoot& root, const std::vector<Mount>& mounts,
                               std::int64_t since_unix_us) {
  constexpr std::int64_t block_bytes = 512;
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
