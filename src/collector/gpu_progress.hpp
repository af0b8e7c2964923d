#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "model/hardware_records.hpp"

namespace jobcard {

/// Tells GPUs that work from those that idle or are stuck. A collective that waits for a peer is a kernel
/// that spins: the GPU counts as fully busy, but draws little power, and always the same.
class GpuProgress {
 public:
  void take_in(const std::vector<GpuRecord>& readings);

  /// Whether any GPU may have worked since the last call.
  bool take_verdict();

  /// How many stuck GPUs a process may be spinning for: none if one of its GPUs is not stuck.
  [[nodiscard]] std::int64_t stuck_for(pid_t pid) const;
  [[nodiscard]] std::int64_t stuck() const;
  [[nodiscard]] Reading most_stuck_power_mw() const;
  [[nodiscard]] bool sees_any() const { return !devices_.empty(); }

 private:
  enum class State : std::uint8_t { idle, working, stuck };
  struct Device {
    State state = State::working;
    std::int64_t least_mw = 0;  ///< Since its power last changed much, as is the next.
    std::int64_t most_mw = 0;
    std::string pids;

    State judge(const GpuRecord& reading);
  };

  std::map<std::string, Device> devices_;
  bool worked_ = false;
};

}  // namespace jobcard
