#pragma once
// When all of a job's nodes were without progress together.

#include <optional>
#include <vector>

#include "model/snapshot.hpp"

namespace jobcard {

struct Stall {
  std::int64_t start_us;  ///< From the start of the job.
  std::int64_t length_us;
  std::int64_t afterwards_us;  ///< From its end to the end of what was recorded.
  bool goes_on;                ///< At every node's last sample.
  bool was_ended;              ///< By --kill-on-hang.
};

/// The latest long stall. Nothing unless every node and rank was recorded, since the others may have worked.
std::optional<Stall> find_stall(const std::vector<Snapshot>& nodes);

/// For how long all nodes had been without progress when they last wrote. It needs only their totals.
std::int64_t stalled_together_us(const std::vector<Snapshot>& nodes);

bool was_ended_for_hanging(const std::vector<Snapshot>& nodes);

}  // namespace jobcard
