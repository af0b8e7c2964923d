// InfiniBand, Omni-Path and RoCE.

#include "sources/meters/attributes.hpp"
#include "sources/meters/kinds.hpp"
#include "sources/meters/traffic.hpp"

namespace jobcard {
namespace {

void add_port(const SystemRoot& root, const std::string& port, std::vector<PortCounter>& counters) {
  constexpr auto received = &MeterRecord::infiniband_received_bytes;
  constexpr auto sent = &MeterRecord::infiniband_sent_bytes;
  constexpr std::int64_t word_bytes = 4;
  // Each read asks the adapter, so ports without a link are left alone.
  if (read_word(root, port + "/state").ends_with("DOWN")) return;
  if (root.has(port + "/counters/port_rcv_data")) {
    counters.push_back({port + "/counters/port_rcv_data", received, word_bytes, UINT32_MAX});
    counters.push_back({port + "/counters/port_xmit_data", sent, word_bytes, UINT32_MAX});
  } else if (root.has(port + "/hw_counters/rx_bytes")) {
    counters.push_back({port + "/hw_counters/rx_bytes", received});
    counters.push_back({port + "/hw_counters/tx_bytes", sent});
  }
}

}  // namespace

FoundMeter find_infiniband(const SystemRoot& root) {
  std::vector<PortCounter> counters;
  for (const std::string& adapter : names_in(root, "/sys/class/infiniband")) {
    const std::string ports = "/sys/class/infiniband/" + adapter + "/ports/";
    for (const std::string& port : names_in(root, ports)) add_port(root, ports + port, counters);
  }
  if (counters.empty()) return absent_meter("this node has no port with a link and counters");
  return meter_of_ports(root, counters,
                        "bytes of the whole node; ports: " + std::to_string(counters.size() / 2));
}

}  // namespace jobcard
