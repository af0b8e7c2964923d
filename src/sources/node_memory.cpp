#include "model/scan.hpp"
#include "sources/node_source.hpp"

namespace jobcard {
namespace {

class NodeMemory : public NodeSource {
 public:
  explicit NodeMemory(const SystemRoot& root) : file_(root, "/proc/meminfo") {}

  [[nodiscard]] std::string_view name() const override { return "node memory"; }

  Failure read(NodeRecord& node) override {
    const auto text = file_.read();
    if (!text) return file_.unreadable();
    const Reading total = find_integer(*text, "MemTotal:", kibibyte);
    const Reading available = find_integer(*text, "MemAvailable:", kibibyte);
    if (!total || !available) return file_.malformed();
    node.memory_total_bytes = total;
    node.memory_used_bytes = *total - *available;
    node.shared_memory_bytes = find_integer(*text, "Shmem:", kibibyte);
    return std::nullopt;
  }

 private:
  KernelFile file_;
};

}  // namespace

std::unique_ptr<NodeSource> open_node_memory(const Roots& roots) {
  return std::make_unique<NodeMemory>(roots.system);
}

}  // namespace jobcard
