#pragma once
// Which tables each kind of frame holds.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/metric.hpp"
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

/// Whose row it is, within its table and file.
template <class Record>
std::int64_t entity_of(const Record& record) {
  if constexpr (requires { record.serial; }) {
    return record.serial.value_or(0);
  } else if constexpr (requires { record.cpu; }) {
    return record.cpu.value_or(0);
  } else {
    return 0;
  }
}

/// The payload of a summary frame. A totals frame is the same with only `job`, and a retired frame
/// with only `processes`, `threads` and `parts`.
std::string encode_snapshot(const Snapshot& snapshot);
std::optional<Snapshot> decode_snapshot(std::string_view payload);

std::string encode_series(const Series& series);
/// Only the tables of those scopes, or all if none is named.
std::optional<Series> decode_series(std::string_view payload, std::span<const Scope> scopes = {});

}  // namespace jobcard
