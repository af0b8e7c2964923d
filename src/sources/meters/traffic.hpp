#pragma once
// Bytes in and out, added up over a node's ports or mounts.

#include "sources/meters/meters.hpp"

namespace jobcard {

/// Turns a counter that may be reset into one that only rises, from 0.
class RisingCount {
 public:
  /// How far it has come since it was last known. A fall gives nothing.
  std::int64_t growth_to(Reading now) {
    const std::int64_t growth = now && last_ && *now > *last_ ? *now - *last_ : 0;
    if (now >= Reading(0)) last_ = now;
    return growth;
  }

 private:
  Reading last_;
};

/// One direction of one port.
struct PortCounter {
  std::string path;
  Reading MeterRecord::* member;
  std::int64_t unit_bytes = 1;
  Reading
      sticks_at{};  ///< A counter that stays at this value is full, and the total is unknown from then on.
};

/// For files that start with a count. `gives` is the detail if all can be read.
FoundMeter meter_of_ports(const SystemRoot& root, const std::vector<PortCounter>& counters,
                          std::string gives);

}  // namespace jobcard
