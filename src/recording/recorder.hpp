#pragma once

#include <functional>
#include <string>

#include "recording/frame.hpp"
#include "recording/sample.hpp"
#include "recording/series_buffer.hpp"
#include "recording/size_budget.hpp"
#include "recording/timeline.hpp"

namespace jobcard {

/// Turns a node's samples into frames: decides what is stored, how finely, and when.
/// It has no clock and no file: time comes with the samples, and bytes go to `Output`.
class Recorder {
 public:
  using Output = std::function<void(std::string_view bytes, bool durable)>;

  /// `run` and `gaps` belong to the caller, who keeps them up to date.
  Recorder(const RunRecord& run, const std::vector<GapRecord>& gaps, std::int64_t nodes, Output output);

  /// Takes a sample in, and writes whatever is due.
  void add(const Sample& sample);

  /// Writes the state as of `sample`, the last one added, ahead of time.
  void flush(const Sample& sample, Purse purse = Purse::requested_summaries);

  /// Takes the last sample in and ends the recording. Returns a recording of only the final summary,
  /// so that the card does not depend on the file.
  std::string finish(const Sample& sample);

 private:
  /// Rows that lengthen together. A node's many threads thus cost its timelines nothing.
  struct Stream {
    Purse purse;
    std::int64_t row_due_us;
    std::int64_t row_length_us;
    std::int64_t rows_in_block = 0;
    SeriesBuffer buffer{};

    void close_rows() {
      buffer.close_rows();
      ++rows_in_block;
    }
  };

  void take_in(const Sample& sample);
  [[nodiscard]] Snapshot snapshot_of(const Sample& sample) const;
  bool queue(Purse purse, const std::string& payload);
  void queue_series(Stream& stream);
  void queue_retired();

  const RunRecord& run_;
  const std::vector<GapRecord>& gaps_;
  Output output_;
  std::string queued_;
  SizeBudget budget_;
  std::int64_t interval_us_;
  std::int64_t stagger_us_;

  std::int64_t age_us_ = 0;
  std::int64_t flush_due_us_ = 0;
  std::int64_t rows_retired_ = 0;
  std::int64_t rows_dropped_ = 0;
  std::int64_t paced_cpu_us_ = 0;

  Stream overview_;
  Stream details_;
  Timeline timeline_;
  Window<JobRecord> job_levels_;
  Window<NodeRecord> node_levels_;
  Snapshot ended_;
};

}  // namespace jobcard
