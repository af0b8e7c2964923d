#pragma once

#include <unordered_map>

#include "recording/contents.hpp"
#include "recording/sample.hpp"
#include "recording/window.hpp"

namespace jobcard {

/// Gathers samples into rows, and rows into the block that one series frame holds.
class SeriesBuffer {
 public:
  /// A block should be taken once it has this many.
  static constexpr std::size_t most_buffered_rows = 4096;

  /// The job, the node, its GPUs and meters.
  void add_overview(const Sample& sample, double weight);
  /// CPUs, processes, threads and ranks.
  void add_details(const Sample& sample, double weight);

  /// Ends the current row of every entity that was sampled during it.
  void close_rows();

  /// Entities in the current row, and rows of all entities in the block.
  [[nodiscard]] std::size_t open_entities() const { return processes_.size() + threads_.size(); }
  [[nodiscard]] std::size_t closed_rows() const;

  /// Empties the block into a payload, each entity's rows together so that their differences are small.
  std::string take_block();

 private:
  template <class Record>
  using Windows = std::unordered_map<std::int64_t, Window<Record>>;

  Windows<JobRecord> job_;
  Windows<NodeRecord> node_;
  Windows<CpuRecord> cpus_;
  Windows<ProcessRecord> processes_;
  Windows<ThreadRecord> threads_;
  Windows<RankRecord> ranks_;
  Windows<GpuRecord> gpus_;
  Windows<MeterRecord> meters_;
  Series block_;
};

}  // namespace jobcard
