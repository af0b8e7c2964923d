#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/hardware_records.hpp"
#include "model/records.hpp"
#include "sources/node_source.hpp"

namespace jobcard {

struct MeterMoment {
  std::int64_t time_us;
  const std::vector<const CpuRecord*>& cpus;  ///< The job's, with their times so far.
};

/// Fills some members of a MeterRecord. Counters have any origin, and never wrap or fall.
class Meter {
 public:
  Meter() = default;
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  virtual ~Meter() = default;

  virtual void read(MeterRecord& record, const MeterMoment& moment) = 0;
};

/// What came of looking for one kind of meter.
struct FoundMeter {
  std::string name;
  std::unique_ptr<Meter> meter;  ///< Null if it cannot be read.
  std::string detail;            ///< What it gives; or else why not, and what an administrator would change.
  bool is_absent = false;        ///< The node has no such thing, so no figure is missing.
};

std::vector<FoundMeter> find_meters(const Roots& roots);

}  // namespace jobcard
