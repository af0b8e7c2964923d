#pragma once
// Linux's descriptions of its performance monitoring units, in /sys/bus/event_source/devices.

#include <array>
#include <string>
#include <vector>

#include "model/units.hpp"
#include "sources/system_root.hpp"

namespace jobcard {

/// What perf_event_open knows an event as.
struct PerfEvent {
  std::uint32_t type = 0;
  std::array<std::uint64_t, 3> config{};
};

std::vector<std::string> list_pmus(const SystemRoot& root);

class Pmu {
 public:
  Pmu(SystemRoot root, const std::string& name);

  /// From terms such as "event=0xc7,umask=0x03". Nothing if one is unknown or its value does not fit.
  [[nodiscard]] std::optional<PerfEvent> encode(std::string_view terms) const;
  /// One of the events that the kernel names.
  [[nodiscard]] std::optional<PerfEvent> named(const std::string& event) const;
  /// What a count of that event is in its unit.
  [[nodiscard]] std::optional<double> scale(const std::string& event) const;
  /// For a unit that serves a whole package: one CPU of each.
  [[nodiscard]] std::vector<int> cpus() const;

 private:
  SystemRoot root_;
  std::string folder_;
  Reading type_;
};

}  // namespace jobcard
