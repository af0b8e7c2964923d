#include "model/scan.hpp"
#include "sources/meters/attributes.hpp"
#include "sources/meters/kinds.hpp"
#include "sources/meters/traffic.hpp"

namespace jobcard {
namespace {

/// From "read_bytes 2 samples [bytes] MIN MAX SUM", which may go on. The row is missing until it is used.
Reading sum_of_row(std::string_view stats, std::string_view key) {
  auto row = find_line(stats, key);
  if (!row) return stats.starts_with("snapshot_time") ? Reading(0) : std::nullopt;
  skip_words(*row, 5);
  return take_integer(*row);
}

class Lustre : public Meter {
 public:
  void add(KernelFile stats) { mounts_.push_back({std::move(stats)}); }

  void read(MeterRecord& record, const MeterMoment& /*moment*/) override {
    for (LustreMount& mount : mounts_) {
      const std::string_view stats = mount.stats.read().value_or("");
      add_known(read_bytes_, mount.read.growth_to(sum_of_row(stats, "read_bytes")));
      add_known(written_bytes_, mount.written.growth_to(sum_of_row(stats, "write_bytes")));
    }
    record.lustre_read_bytes = read_bytes_;
    record.lustre_written_bytes = written_bytes_;
  }

 private:
  struct LustreMount {
    KernelFile stats;
    RisingCount read{};
    RisingCount written{};
  };

  std::vector<LustreMount> mounts_;
  Reading read_bytes_;
  Reading written_bytes_;
};

}  // namespace

FoundMeter find_lustre(const SystemRoot& root) {
  const Error kept_for_root{
      "the client's statistics cannot be read", "",
      "From Lustre 2.12 an administrator would let users into /sys/kernel/debug/lustre. "
      "The job's own I/O is still counted."};
  for (const std::string folder : {"/proc/fs/lustre/llite/", "/sys/kernel/debug/lustre/llite/"}) {
    auto meter = std::make_unique<Lustre>();
    int mounts = 0;
    for (const std::string& mount : names_in(root, folder)) {
      if (!root.has(folder + mount + "/stats")) continue;
      KernelFile stats(root, folder + mount + "/stats");
      if (!stats.read()) return unreadable_meter(kept_for_root);
      meter->add(std::move(stats));
      ++mounts;
    }
    if (mounts > 0)
      return working_meter(std::move(meter), "bytes of the whole node; mounts: " + std::to_string(mounts));
  }
  if (!names_in(root, "/sys/fs/lustre/llite").empty()) return unreadable_meter(kept_for_root);
  return absent_meter("this node has none mounted");
}

}  // namespace jobcard
