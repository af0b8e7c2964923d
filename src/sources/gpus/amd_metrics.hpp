#pragma once

#include <string_view>

#include "model/units.hpp"

namespace jobcard {

/// One reading of amdgpu's binary file `gpu_metrics`, in the driver's units.
struct AmdMetrics {
  Reading time_ns;
  Reading edge_c;
  Reading hotspot_c;
  Reading memory_c;
  Reading power_w;
  Reading energy_steps;  ///< Of 2^-16 J.
  Reading busy_percent;
  Reading memory_busy_percent;
  Reading video_percent;
  Reading busy_sum;  ///< This and the next add their percentage every millisecond, in 32 bits.
  Reading memory_busy_sum;
  Reading clock_mhz;
  Reading soc_clock_mhz;
  Reading memory_clock_mhz;
  Reading voltage_mv;
  Reading throttle_mask;
  Reading ticks;  ///< The next four count those in which a limit held the clocks back. All have 32 bits.
  Reading alarm_ticks;
  Reading power_ticks;
  Reading heat_ticks;
  Reading memory_heat_ticks;
  Reading link_read_kib;
  Reading link_written_kib;
  Reading partitions;
  Reading partition_busy_percent;
};

/// Which of a card's partitions, and how many of its compute dies each has.
struct AmdPartition {
  std::size_t number = 0;
  std::size_t dies = 1;
};

/// Versions 1.3 to 1.9. Of any other, or of a table that is cut short, everything is unknown.
AmdMetrics parse_amd_metrics(std::string_view table, AmdPartition partition = {});

}  // namespace jobcard
