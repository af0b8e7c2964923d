#include "sources/meters/attributes.hpp"
#include "sources/meters/kinds.hpp"
#include "sources/meters/traffic.hpp"

namespace jobcard {

FoundMeter find_slingshot(const SystemRoot& root) {
  std::vector<PortCounter> counters;
  for (const std::string& adapter : names_in(root, "/sys/class/cxi", "cxi")) {
    const std::string folder = "/sys/class/cxi/" + adapter + "/device/telemetry/";
    counters.push_back({folder + "hni_sts_rx_ok_octets", &MeterRecord::slingshot_received_bytes});
    counters.push_back({folder + "hni_sts_tx_ok_octets", &MeterRecord::slingshot_sent_bytes});
  }
  if (counters.empty()) return absent_meter("this node has no adapter");
  return meter_of_ports(root, counters,
                        "bytes of the whole node; adapters: " + std::to_string(counters.size() / 2));
}

}  // namespace jobcard
