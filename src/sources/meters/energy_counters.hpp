#pragma once

#include <functional>
#include <vector>

#include "sources/meters/energy_source.hpp"

namespace jobcard {

struct EnergyCounter {
  std::function<Reading()> read_uj;
  Reading range_uj{};  ///< Where it wraps; unknown if it does not, or does not say.
  bool is_memory = false;
};

/// A counter whose file starts with a number of `unit_uj`.
EnergyCounter energy_counter_in(const SystemRoot& root, const std::string& path, std::int64_t unit_uj = 1);

/// How far a counter has come. Nothing if it was reset, or may have wrapped unseen.
Reading energy_between(const EnergyCounter& counter, std::int64_t before_uj, std::int64_t now_uj,
                       std::int64_t elapsed_us);

struct EnergyNames {
  std::string_view plain;
  std::string_view with_memory{};
};

/// The sum of counters that do not overlap. It is in doubt if one that is not of memory stands at 0.
FoundEnergy sum_of_counters(std::vector<EnergyCounter> counters, Reading MeterRecord::* member,
                            EnergyNames names);

}  // namespace jobcard
