#pragma once

#include "collector/gpu_reader.hpp"

namespace jobcard {

/// All of the node's GPUs, through a process of their own that is never waited for long.
class NodeGpus {
 public:
  explicit NodeGpus(std::string hardware_root) : hardware_root_(std::move(hardware_root)) {}

  /// Empty while the driver starts, hangs or fails.
  std::vector<GpuRecord> read();
  /// An open driver stands in the way of resetting or partitioning a GPU.
  void close();
  /// Changes whenever counters get a new origin.
  [[nodiscard]] pid_t origin() const { return reader_.pid; }

 private:
  std::vector<GpuRecord> receive(std::int64_t deadline_us);

  std::string hardware_root_;
  GpuReader reader_;
  bool asked_ = false;
  std::int64_t not_before_us_ = 0;
  std::string trouble_;
};

}  // namespace jobcard
