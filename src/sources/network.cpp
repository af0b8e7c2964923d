#include <map>

#include "model/scan.hpp"
#include "sources/node_source.hpp"

namespace jobcard {
namespace {

/// Counts each byte once: on the physical interfaces, and not again on the bonds, bridges and VLANs
/// above them. A container has no physical interface, so there the topmost virtual ones count.
class Network : public NodeSource {
 public:
  explicit Network(const SystemRoot& root) : root_(root), file_(root, "/proc/net/dev") {}

  [[nodiscard]] std::string_view name() const override { return "network"; }

  Failure read(NodeRecord& node) override {
    auto text = file_.read();
    if (!text) return file_.unreadable();
    Traffic physical_growth;
    Traffic virtual_growth;
    while (!text->empty()) {
      std::string_view line = take_until(*text, '\n');
      const std::string_view interface_name = trim(take_until(line, ':'));
      const Reading received = take_integer(line);
      skip_words(line, 7);
      const Reading sent = take_integer(line);
      if (!received || !sent || interface_name == "lo") continue;
      const Traffic now{*received, *sent};
      Interface& interface = find_or_add(interface_name, now);
      if (!interface.enslaved || interface.physical) {
        (interface.physical ? physical_growth : virtual_growth).add_growth(interface.last, now);
      }
      interface.last = now;
    }
    total_.add_growth({}, any_physical_ ? physical_growth : virtual_growth);
    node.received_bytes = total_.received_bytes;
    node.sent_bytes = total_.sent_bytes;
    return std::nullopt;
  }

 private:
  struct Traffic {
    std::int64_t received_bytes = 0;
    std::int64_t sent_bytes = 0;

    /// A counter that went down was reset, and gives nothing for that sample.
    void add_growth(const Traffic& before, const Traffic& after) {
      received_bytes += std::max<std::int64_t>(after.received_bytes - before.received_bytes, 0);
      sent_bytes += std::max<std::int64_t>(after.sent_bytes - before.sent_bytes, 0);
    }
  };
  struct Interface {
    bool physical;
    bool enslaved;
    Traffic last;
  };

  Interface& find_or_add(std::string_view interface_name, const Traffic& now) {
    if (const auto known = interfaces_.find(interface_name); known != interfaces_.end()) return known->second;
    const std::string folder = "/sys/class/net/" + std::string(interface_name);
    const Interface added{root_.has(folder + "/device"), root_.has(folder + "/master"), now};
    any_physical_ = any_physical_ || added.physical;
    return interfaces_.emplace(interface_name, added).first->second;
  }

  SystemRoot root_;
  KernelFile file_;
  std::map<std::string, Interface, std::less<>> interfaces_;
  bool any_physical_ = false;
  Traffic total_;
};

}  // namespace

std::unique_ptr<NodeSource> open_network(const Roots& roots) {
  return std::make_unique<Network>(roots.hardware);
}

}  // namespace jobcard
