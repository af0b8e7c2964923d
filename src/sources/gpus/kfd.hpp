#pragma once
// What AMD's compute driver tells of devices and processes.

#include <map>

#include "sources/gpus/gpus.hpp"

namespace jobcard {

/// A GPU or a partition, as ROCm sees it.
struct KfdNode {
  std::int64_t number = 0;
  std::string address;       ///< A partition has its number in place of the PCI function.
  std::string card_address;  ///< With function 0.
  std::size_t function = 0;
  std::size_t dies = 1;
  std::string model;  ///< As in PciCard.
  std::string render_file;
  std::string uuid;
  std::string gpu_id;
  Reading memory_bytes;
};

struct KfdTopology {
  std::vector<KfdNode> nodes;  ///< In ROCm's order.
  bool some_denied = false;    ///< The device cgroup hides other jobs' nodes.
};

KfdTopology read_kfd_topology(const SystemRoot& root);

/// The processes that hold memory on one node.
class KfdProcesses {
 public:
  KfdProcesses(SystemRoot root, std::string gpu_id) : root_(std::move(root)), gpu_id_(std::move(gpu_id)) {}

  /// Nothing if the driver does not tell.
  std::optional<std::vector<GpuProcess>> read();

 private:
  SystemRoot root_;
  std::string gpu_id_;
  std::map<pid_t, KernelFile> files_;
};

}  // namespace jobcard
