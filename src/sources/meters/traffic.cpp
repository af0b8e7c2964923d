#include "sources/meters/traffic.hpp"

#include <utility>

#include "model/scan.hpp"
#include "sources/meters/attributes.hpp"
#include "sources/meters/kinds.hpp"

namespace jobcard {
namespace {

class Ports : public Meter {
 public:
  Ports(const SystemRoot& root, const std::vector<PortCounter>& counters) {
    for (const PortCounter& counter : counters) ports_.push_back({counter, KernelFile(root, counter.path)});
  }

  void read(MeterRecord& record, const MeterMoment& /*moment*/) override {
    if (any_is_full_) return;
    for (Port& port : ports_) {
      std::string_view text = port.file.read().value_or("");
      const Reading count = parse_integer(trim(take_until(text, '@')));
      any_is_full_ = any_is_full_ || (count && count == port.counter.sticks_at);
      add_known(port.total, port.rising.growth_to(count));
    }
    if (any_is_full_) return;
    for (const Port& port : ports_) record.*port.counter.member = 0;
    for (const Port& port : ports_)
      add_known(record.*port.counter.member, port.total.value_or(0) * port.counter.unit_bytes);
  }

 private:
  struct Port {
    PortCounter counter;
    KernelFile file;
    RisingCount rising{};
    Reading total{};
  };

  std::vector<Port> ports_;
  bool any_is_full_ = false;
};

}  // namespace

FoundMeter meter_of_ports(const SystemRoot& root, const std::vector<PortCounter>& counters,
                          std::string gives) {
  for (const PortCounter& counter : counters) {
    const auto text = read_once(root, counter.path);
    if (text && counter.sticks_at && parse_integer(trim(*text)) == counter.sticks_at) {
      return unreadable_meter({root.path(counter.path) + " has 32 bits and is full", "",
                               "An administrator would reset it with perfquery -R."});
    }
    if (text && text->find_first_of("0123456789") == 0) continue;
    if (const Failure failure =
            check_number_file(root, counter.path, "An administrator would let users read it."))
      return unreadable_meter(*failure);
  }
  return working_meter(std::make_unique<Ports>(root, counters), std::move(gives));
}

}  // namespace jobcard
