#pragma once
// Which tables each kind of frame holds.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/snapshot.hpp"

namespace jobcard {

struct Series {
  Rows<JobRecord> job;
  Rows<NodeRecord> node;
  Rows<CpuRecord> cpus;
  Rows<ProcessRecord> processes;
  Rows<ThreadRecord> threads;
  Rows<RankRecord> ranks;
  Rows<GpuRecord> gpus;
  Rows<MeterRecord> meters;
};

/// The payload of a summary frame. A totals frame is the same with only `job`, and a retired frame
/// with only `processes`, `threads` and `parts`.
std::string encode_snapshot(const Snapshot& snapshot);
std::optional<Snapshot> decode_snapshot(std::string_view payload);

std::string encode_series(const Series& series);
std::optional<Series> decode_series(std::string_view payload);

}  // namespace jobcard
