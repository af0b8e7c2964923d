#pragma once

#include <vector>

#include "model/hardware_records.hpp"
#include "model/records.hpp"

namespace jobcard {

/// The levels of a record over a stretch of time. Its other members hold their last value.
template <class Record>
struct Spread {
  Record minimum;
  Record mean;
  Record maximum;
};

/// Rows of one scope. Where a row stands for several samples and the scope has levels,
/// `values` holds their means and the other two a row with the same keys.
template <class Record>
struct Rows {
  std::vector<Record> values;
  std::vector<Record> minima;
  std::vector<Record> maxima;
};

/// Everything that a card needs to know about one node, from the start of the run to one moment.
struct Snapshot {
  RunRecord run;
  JobRecord job;
  Spread<JobRecord> job_levels;
  NodeRecord node;
  Spread<NodeRecord> node_levels;
  std::vector<CpuRecord> cpus;
  std::vector<ProcessRecord> processes;
  std::vector<ThreadRecord> threads;
  std::vector<PartRecord> parts;
  std::vector<TimelineRecord> timeline;
  std::vector<GapRecord> gaps;
  std::vector<RankRecord> ranks;
  std::vector<FunctionRecord> functions;
  std::vector<TrafficRecord> traffic;
  std::vector<RegionRecord> regions;
  /// Of the whole recording, and of its parts.
  Rows<GpuRecord> gpus;
  std::vector<MeterRecord> meters;

  /// Calls `visit` with a pointer to each member that comes from inside the job's processes.
  static void for_each_profile(const auto& visit) {
    visit(&Snapshot::ranks);
    visit(&Snapshot::functions);
    visit(&Snapshot::traffic);
    visit(&Snapshot::regions);
  }
};

}  // namespace jobcard
