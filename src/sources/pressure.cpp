#include <array>

#include "model/scan.hpp"
#include "sources/node_source.hpp"

namespace jobcard {
namespace {

class Pressure : public NodeSource {
 public:
  explicit Pressure(const SystemRoot& root)
      : resources_{{{{root, "/proc/pressure/cpu"}, &NodeRecord::cpu_pressure_us},
                    {{root, "/proc/pressure/memory"}, &NodeRecord::memory_pressure_us},
                    {{root, "/proc/pressure/io"}, &NodeRecord::io_pressure_us}}} {}

  [[nodiscard]] std::string_view name() const override { return "pressure"; }

  Failure read(NodeRecord& node) override {
    for (auto& [file, member] : resources_) {
      const auto text = file.read();
      if (!text) {
        Error error = file.unreadable();
        error.remedy = "It needs Linux 4.20, on some distributions booted with psi=1.";
        return error;
      }
      const std::string_view some = find_line(*text, "some").value_or("");
      node.*member = parse_integer(some.substr(some.rfind('=') + 1));
      if (!(node.*member)) return file.malformed();
    }
    return std::nullopt;
  }

 private:
  struct Resource {
    KernelFile file;
    Reading NodeRecord::* member;
  };
  std::array<Resource, 3> resources_;
};

}  // namespace

std::unique_ptr<NodeSource> open_pressure(const Roots& roots) {
  return std::make_unique<Pressure>(roots.system);
}

}  // namespace jobcard
