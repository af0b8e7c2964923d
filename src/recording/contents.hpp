#pragma once
// Which tables each kind of frame holds.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/snapshot.hpp"

namespace jobcard {

/// Rows of one scope over time. Where a row stands for several samples and the scope has levels,
/// `values` holds their means and the other two a row with the same keys.
template <class Record>
struct Rows {
  std::vector<Record> values;
  std::vector<Record> minima;
  std::vector<Record> maxima;
};

struct Series {
  Rows<JobRecord> job;
  Rows<NodeRecord> node;
  Rows<CpuRecord> cpus;
  Rows<ProcessRecord> processes;
  Rows<ThreadRecord> threads;
  Rows<RankRecord> ranks;
};

/// The payload of a summary frame. A totals frame is the same with only `job`, and a retired frame
/// with only `processes`, `threads` and `parts`.
std::string encode_snapshot(const Snapshot& snapshot);
std::optional<Snapshot> decode_snapshot(std::string_view payload);

std::string encode_series(const Series& series);
std::optional<Series> decode_series(std::string_view payload);

}  // namespace jobcard
