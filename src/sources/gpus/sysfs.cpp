#include "sources/gpus/sysfs.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

#include "model/scan.hpp"
#include "sources/gpus/readings.hpp"

namespace jobcard {
namespace {

std::string uevent_value(std::string_view uevent, std::string_view key) {
  while (!uevent.empty()) {
    std::string_view line = take_until(uevent, '\n');
    if (take_until(line, '=') == key) return std::string(line);
  }
  return {};
}

std::string last_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

std::vector<std::string> numbered_paths(const SystemRoot& root, const std::string& folder,
                                        std::string_view stem) {
  std::map<std::int64_t, std::string> by_number;
  for (const std::string& name : folder_entries(root, folder)) {
    const Reading number = name.starts_with(stem) ? parse_integer(name.substr(stem.size())) : std::nullopt;
    if (number) by_number[*number].append(folder).append("/").append(name);
  }
  std::vector<std::string> paths;
  paths.reserve(by_number.size());
  for (auto& [number, path] : by_number) paths.push_back(std::move(path));
  return paths;
}

Sensor::Sensor(const SystemRoot& root, const std::string& path) {
  if (root.has(path)) file_.emplace(root, path);
}

std::string_view Sensor::text() { return file_ ? file_->read().value_or("") : ""; }

Reading Sensor::number(std::int64_t factor, std::int64_t divisor) {
  return scaled(parse_integer(trim(text())), factor, divisor);
}

Hwmon::Hwmon(const SystemRoot& root, const std::string& device_folder, std::string_view name) : root_(root) {
  for (const std::string& folder : numbered_paths(root, device_folder + "/hwmon", "hwmon")) {
    const std::string found = read_word(root, folder + "/name");
    if (found == name || found.empty()) folder_ = folder + "/";
  }
}

Sensor Hwmon::first_of(std::initializer_list<std::string_view> files) const {
  if (folder_.empty()) return {};
  for (const std::string_view file : files) {
    if (Sensor sensor(root_, folder_ + std::string(file)); sensor) return sensor;
  }
  return {};
}

Sensor Hwmon::labelled(std::string_view kind, std::initializer_list<std::string_view> labels) const {
  constexpr int channels = 4;  // The drivers put the ones that we want first.
  if (folder_.empty()) return {};
  for (const std::string_view label : labels) {
    for (int channel = 0; channel < channels; ++channel) {
      const std::string stem = folder_ + std::string(kind) + std::to_string(channel);
      if (read_word(root_, stem + "_label") == label) return {root_, stem + "_input"};
    }
  }
  return {};
}

std::string pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function) {
  std::array<char, 40> text{};
  const int size =
      std::snprintf(text.data(), text.size(), "%04x:%02x:%02x.%x", domain, bus, device, function);
  return {text.data(), static_cast<std::size_t>(size)};
}

std::vector<PciCard> find_drm_cards(const SystemRoot& root, std::string_view vendor) {
  std::vector<PciCard> cards;
  for (const std::string& folder : numbered_paths(root, "/sys/class/drm", "card")) {
    const std::string device = folder + "/device";
    if (read_word(root, device + "/vendor") != vendor) continue;
    const std::string uevent = read_word(root, device + "/uevent");
    const std::string ids = uevent_value(uevent, "PCI_ID");
    PciCard card{uevent_value(uevent, "PCI_SLOT_NAME"), device, folder, uevent_value(uevent, "DRIVER"),
                 ids.substr(ids.find(':') + 1)};
    if (card.address.empty()) card.address = last_name(folder);
    const std::vector<std::string> render_nodes = numbered_paths(root, device + "/drm", "renderD");
    if (!render_nodes.empty()) card.render_file = "/dev/dri/" + last_name(render_nodes.front());
    cards.push_back(std::move(card));
  }
  std::ranges::sort(cards, [](const PciCard& a, const PciCard& b) { return a.address < b.address; });
  return cards;
}

GpuRecord identify(const SystemRoot& root, const PciCard& card, Reading part) {
  GpuRecord identity;
  identity.id = identity.address = identity.package = card.address;
  if (part) identity.id.append("/").append(std::to_string(*part));
  if (const Reading node = parse_integer(read_word(root, card.device_folder + "/numa_node")); node >= 0)
    identity.numa_node = node;
  identity.cpus_near = read_word(root, card.device_folder + "/local_cpulist");
  return identity;
}

}  // namespace jobcard
