#pragma once

#include <map>
#include <vector>

#include "model/cpu_set.hpp"
#include "recording/sample.hpp"
#include "sources/node_source.hpp"

namespace jobcard {

/// The figures of the whole node and of its hardware threads, with counters since the first reading.
/// A source that fails is noted in `gaps` once and not read again.
class NodeSampler {
 public:
  NodeSampler(const Roots& roots, std::vector<GapRecord>& gaps);

  void sample(std::int64_t time_us);

  [[nodiscard]] const NodeRecord& node() const { return node_; }
  [[nodiscard]] std::vector<const CpuRecord*> cpus_in(const CpuSet& wanted) const;
  [[nodiscard]] std::vector<const CpuRecord*> all_cpus() const;
  /// Processes and threads that the node has created since boot.
  [[nodiscard]] Reading forks() const { return forks_; }

 private:
  void sample_cpus(std::int64_t time_us);

  struct Cpu {
    CpuRecord record;
    CpuRecord first;
  };

  std::vector<GapRecord>& gaps_;
  std::vector<std::unique_ptr<NodeSource>> sources_;
  KernelFile cpu_times_;
  bool cpu_times_failed_ = false;
  std::map<std::int64_t, Cpu> cpus_;
  NodeRecord node_;
  NodeRecord first_;
  Reading forks_;
};

}  // namespace jobcard
