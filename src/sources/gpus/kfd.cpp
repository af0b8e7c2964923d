#include "sources/gpus/kfd.hpp"

#include <cerrno>

#include "model/scan.hpp"
#include "sources/gpus/readings.hpp"
#include "sources/gpus/sysfs.hpp"

namespace jobcard {
namespace {

constexpr std::string_view process_folder = "/sys/class/kfd/kfd/proc";

std::string hexadecimal(std::uint64_t value, std::size_t digits) {
  std::string text(digits, '0');
  for (; digits-- > 0; value /= 16) text[digits] = std::string_view("0123456789abcdef")[value % 16];
  return text;
}

KfdNode parse_node(std::string_view properties) {
  const auto number = [&](std::string_view key) {
    return parse_number<std::uint64_t>(find_line(properties, key).value_or("")).value_or(0);
  };
  const auto location = static_cast<unsigned>(number("location_id"));
  const auto address = [&](unsigned function) {
    return pci_address(static_cast<unsigned>(number("domain")), location >> 8U, location >> 3U & 0x1fU,
                       function);
  };
  KfdNode node;
  node.function = location & 7U;
  node.address = address(location & 7U);
  node.card_address = address(0);
  node.dies = std::clamp<std::size_t>(number("num_xcc"), 1, 8);
  node.model = upper_case(hexadecimal(number("device_id"), 4));
  node.render_file = "/dev/dri/renderD" + std::to_string(number("drm_render_minor"));
  if (number("unique_id") != 0) node.uuid = "GPU-" + hexadecimal(number("unique_id"), 16);
  return node;
}

}  // namespace

KfdTopology read_kfd_topology(const SystemRoot& root) {
  KfdTopology topology;
  for (const std::string& folder : numbered_paths(root, "/sys/class/kfd/kfd/topology/nodes", "")) {
    const auto properties = read_once(root, folder + "/properties");
    if (!properties && (errno == EPERM || errno == EACCES)) topology.some_denied = true;
    if (!properties || !(find_integer(*properties, "simd_count") > 0)) continue;
    KfdNode node = parse_node(*properties);
    node.number = std::ssize(topology.nodes);
    node.gpu_id = read_word(root, folder + "/gpu_id");
    node.memory_bytes =
        positive(find_integer(read_word(root, folder + "/mem_banks/0/properties"), "size_in_bytes"));
    topology.nodes.push_back(std::move(node));
  }
  return topology;
}

std::optional<std::vector<GpuProcess>> KfdProcesses::read() {
  if (gpu_id_.empty()) return std::nullopt;
  const std::vector<int> pids = numbered_entries(root_.path(process_folder));
  if (pids.empty() && !root_.has(process_folder)) return std::nullopt;
  std::vector<GpuProcess> users;
  std::map<pid_t, KernelFile> kept;
  for (const pid_t pid : pids) {
    const auto old = files_.find(pid);
    KernelFile file =
        old != files_.end()
            ? std::move(old->second)
            : KernelFile(root_, std::string(process_folder) + "/" + std::to_string(pid) + "/vram_" + gpu_id_);
    const auto text = file.read();
    if (!text) continue;
    // A process has a file for every GPU that it could use.
    if (const Reading bytes = positive(parse_integer(trim(*text)))) users.push_back({pid, bytes});
    kept.emplace(pid, std::move(file));
  }
  files_ = std::move(kept);
  return users;
}

}  // namespace jobcard
