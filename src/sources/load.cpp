#include <cmath>

#include "model/scan.hpp"
#include "sources/node_source.hpp"

namespace jobcard {
namespace {

class Load : public NodeSource {
 public:
  explicit Load(const SystemRoot& root) : file_(root, "/proc/loadavg") {}

  [[nodiscard]] std::string_view name() const override { return "load"; }

  Failure read(NodeRecord& node) override {
    auto text = file_.read();
    if (!text) return file_.unreadable();
    const auto one_minute = parse_number<double>(take_word(*text));
    if (!one_minute) return file_.malformed();
    node.load_thousandths = std::llround(*one_minute * 1000);
    return std::nullopt;
  }

 private:
  KernelFile file_;
};

}  // namespace

std::unique_ptr<NodeSource> open_load(const Roots& roots) { return std::make_unique<Load>(roots.system); }

}  // namespace jobcard
