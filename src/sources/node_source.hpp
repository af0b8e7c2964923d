#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "model/records.hpp"
#include "sources/system_root.hpp"

namespace jobcard {

/// Fills some members of a NodeRecord. Counters are as the kernel has them, not since the run began.
class NodeSource {
 public:
  NodeSource() = default;
  NodeSource(const NodeSource&) = delete;
  NodeSource& operator=(const NodeSource&) = delete;
  virtual ~NodeSource() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  virtual Failure read(NodeRecord& node) = 0;
};

struct Roots {
  SystemRoot system;
  SystemRoot hardware;  ///< JOBCARD_HARDWARE_ROOT.
};

std::unique_ptr<NodeSource> open_node_memory(const Roots& roots);
std::unique_ptr<NodeSource> open_load(const Roots& roots);
std::unique_ptr<NodeSource> open_pressure(const Roots& roots);
std::unique_ptr<NodeSource> open_network(const Roots& roots);

inline std::vector<std::unique_ptr<NodeSource>> open_node_sources(const Roots& roots) {
  std::vector<std::unique_ptr<NodeSource>> sources;
  for (const auto open : {open_node_memory, open_load, open_pressure, open_network}) {
    sources.push_back(open(roots));
  }
  return sources;
}

}  // namespace jobcard
