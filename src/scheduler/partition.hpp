#pragma once
// The limits and defaults of Slurm's partitions, which accounting does not keep.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/units.hpp"

namespace jobcard {

struct Partition {
  struct NodeKind {
    Reading cpus;
    Reading memory_bytes;
    Reading threads_per_core;
  };
  /// At most one of the two is set.
  struct Memory {
    Reading per_cpu_bytes;
    Reading per_node_bytes;
  };

  Reading longest_us;  ///< Unknown if there is no limit.
  Memory default_memory;
  Memory most_memory;
  bool gives_whole_nodes = false;
  std::vector<NodeKind> node_kinds;
};

/// Asks Slurm at most once about each partition, and never again after it has stayed silent.
class Partitions {
 public:
  explicit Partitions(std::int64_t patience_us) : patience_us_(patience_us) {}

  /// Nothing if Slurm does not tell. `cluster` may be empty.
  std::optional<Partition> find(const std::string& cluster, const std::string& name);

 private:
  using Settings = std::map<std::string, std::string, std::less<>>;

  std::optional<Partition> ask(const std::string& name);

  std::int64_t patience_us_;
  std::optional<Settings> of_cluster_;
  std::map<std::string, std::optional<Partition>> known_;
};

}  // namespace jobcard
