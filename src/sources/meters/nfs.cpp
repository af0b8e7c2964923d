#include <map>

#include "model/scan.hpp"
#include "sources/meters/kinds.hpp"
#include "sources/meters/traffic.hpp"

namespace jobcard {
namespace {

// Not a KernelFile: a mount's entry is so long that a short read need not be the last.
constexpr std::string_view mountstats = "/proc/self/mountstats";

struct NfsMount {
  std::string_view share;
  std::string_view point;
  Reading read_bytes{};
  Reading written_bytes{};
};

/// "device SHARE mounted on POINT with fstype nfs4", then lines of which `bytes:` has the servers' part in
/// its fifth and sixth place.
std::vector<NfsMount> parse_mountstats(std::string_view text) {
  std::vector<NfsMount> mounts;
  NfsMount mount;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    const std::string_view key = take_word(line);
    if (key == "device") {
      mount.share = take_word(line);
      skip_words(line, 2);
      mount.point = take_word(line);
      skip_words(line, 2);
      if (!take_word(line).starts_with("nfs")) mount = {};
    } else if (key == "bytes:" && !mount.point.empty()) {
      skip_words(line, 4);
      mount.read_bytes = take_integer(line);
      mount.written_bytes = take_integer(line);
      mounts.push_back(mount);
    }
  }
  return mounts;
}

class Nfs : public Meter {
 public:
  explicit Nfs(SystemRoot root) : root_(std::move(root)) {}

  void read(MeterRecord& record, const MeterMoment& /*moment*/) override {
    const auto text = root_.read(mountstats);
    std::optional<std::string> mountinfo;
    for (const NfsMount& mount : parse_mountstats(text ? *text : std::string_view{})) {
      FileSystem& counts = file_system_of(mount, mountinfo);
      add_known(read_bytes_, counts.read.growth_to(mount.read_bytes));
      add_known(written_bytes_, counts.written.growth_to(mount.written_bytes));
    }
    record.nfs_read_bytes = read_bytes_;
    record.nfs_written_bytes = written_bytes_;
  }

 private:
  struct FileSystem {
    RisingCount read;
    RisingCount written;
  };

  /// Mounts of one file system, such as bind mounts and automounted homes, all show its counts. They have
  /// the same device number.
  FileSystem& file_system_of(const NfsMount& mount, std::optional<std::string>& mountinfo) {
    if (const auto known = by_point_.find(mount.point); known != by_point_.end()) return *known->second;
    if (!mountinfo) {
      const auto text = root_.read("/proc/self/mountinfo");
      mountinfo = text ? *text : "";
    }
    std::string_view device = mount.share;
    for (std::string_view text = *mountinfo; !text.empty();) {
      std::string_view line = take_until(text, '\n');
      skip_words(line, 2);
      const std::string_view number = take_word(line);
      skip_words(line, 1);
      if (take_word(line) == mount.point && line.contains(" - nfs")) device = number;
    }
    return *by_point_.emplace(mount.point, &by_device_[std::string(device)]).first->second;
  }

  SystemRoot root_;
  std::map<std::string, FileSystem> by_device_;
  std::map<std::string, FileSystem*, std::less<>> by_point_;
  Reading read_bytes_;
  Reading written_bytes_;
};

}  // namespace

FoundMeter find_nfs(const SystemRoot& root) {
  const auto text = root.read(mountstats);
  if (!text && root.has("/proc/fs/nfsfs")) return unreadable_meter(text.error());
  const std::size_t mounts = text ? parse_mountstats(*text).size() : 0;
  if (mounts == 0) return absent_meter("this node has none mounted");
  return working_meter(std::make_unique<Nfs>(root),
                       "bytes of the whole node; mounts: " + std::to_string(mounts));
}

}  // namespace jobcard
