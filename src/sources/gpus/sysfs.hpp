#pragma once
// What sysfs has alike for every vendor's GPUs.

#include <string>
#include <vector>

#include "model/hardware_records.hpp"
#include "sources/system_root.hpp"

namespace jobcard {

/// The names in a folder, in no order. Empty if it is unreadable.
std::vector<std::string> folder_entries(const SystemRoot& root, const std::string& folder);

/// The paths `folder`/`stem`N, by ascending N.
std::vector<std::string> numbered_paths(const SystemRoot& root, const std::string& folder,
                                        std::string_view stem);

/// Trimmed; empty if it is unreadable.
std::string read_word(const SystemRoot& root, const std::string& path);

/// A file that is read at every sample. One that is absent at first is not looked for again.
class Sensor {
 public:
  Sensor() = default;
  Sensor(const SystemRoot& root, const std::string& path);

  explicit operator bool() const { return file_.has_value(); }
  /// Valid as KernelFile's is; empty on failure.
  std::string_view text();
  /// Its number, times `factor` and over `divisor`.
  Reading number(std::int64_t factor = 1, std::int64_t divisor = 1);

 private:
  std::optional<KernelFile> file_;
};

/// A device's hwmon folder.
class Hwmon {
 public:
  /// The one called `name`.
  Hwmon(const SystemRoot& root, const std::string& device_folder, std::string_view name);

  /// The first of `files` that is there.
  [[nodiscard]] Sensor first_of(std::initializer_list<std::string_view> files) const;
  /// The input of the channel of this `kind`, such as "temp", that has the first of `labels` to be found.
  [[nodiscard]] Sensor labelled(std::string_view kind, std::initializer_list<std::string_view> labels) const;

 private:
  SystemRoot root_;
  std::string folder_;
};

/// Reading most of a sleeping GPU's files would wake it.
class SleepState {
 public:
  SleepState(const SystemRoot& root, const std::string& device_folder)
      : status_(root, device_folder + "/power/runtime_status") {}
  bool is_asleep() { return status_.text().starts_with("suspend"); }

 private:
  Sensor status_;
};

struct PciCard {
  std::string address;
  std::string device_folder;
  std::string drm_folder{};
  std::string driver{};
  std::string model{};  ///< The device id, as four hexadecimal digits in upper case.
  std::string render_file{};
};

std::string pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function);
inline PciCard card_at(const std::string& address) { return {address, "/sys/bus/pci/devices/" + address}; }

/// The DRM cards of a vendor, such as "0x1002", in PCI order.
std::vector<PciCard> find_drm_cards(const SystemRoot& root, std::string_view vendor);

/// `id`, `address`, `package`, `numa_node` and `cpus_near`, of the card or of one `part` of it.
GpuRecord identify(const SystemRoot& root, const PciCard& card, Reading part = std::nullopt);

}  // namespace jobcard
