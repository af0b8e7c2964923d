#pragma once

#include "collector/gpu_progress.hpp"
#include "collector/process_progress.hpp"
#include "collector/profiles.hpp"
#include "collector/questions.hpp"

namespace jobcard {

/// Follows whether the job makes progress on this node, from what a look has read anyway. Whatever cannot be
/// told counts as progress. Whether the other nodes stall too is for the reader of their files to find.
class Stalls {
 public:
  explicit Stalls(const std::vector<GapRecord>& gaps) : gaps_(gaps) {}

  /// Comes last in a look. It keeps the latest long stall in `run` and in the ranks' rows.
  void sample(Look& look, const ProcessTree& tree, Profiles& profiles, RunRecord& run);

  [[nodiscard]] std::int64_t stalled_us() const { return judged_us_ - progress_us_; }
  /// True once for a stall that has grown long, and more rarely as the job ages.
  bool take_wish_to_save();
  [[nodiscard]] std::vector<Resident> census(const ProcessTree& tree, const Profiles& profiles) const;

 private:
  bool processes_advance(const Look& look, const std::vector<ProcessView>& views, std::int64_t elapsed_us);
  bool unseen_processes_work(const Sample& sample, std::int64_t elapsed_us);
  bool node_moves_data(const Sample& sample, std::int64_t elapsed_us);
  [[nodiscard]] bool gpus_are_hidden() const;
  void keep(const std::vector<ProcessView>& views, Profiles& profiles, RunRecord& run) const;
  [[nodiscard]] Resident locate(const ProcessView& view) const;

  const std::vector<GapRecord>& gaps_;
  GpuProgress gpus_;
  std::unordered_map<std::int64_t, ProcessProgress> processes_;  ///< By serial.
  std::int64_t node_bytes_ = 0;
  std::int64_t job_cpu_us_ = 0;
  std::int64_t seen_cpu_us_ = 0;  ///< In processes, since the last verdict.
  std::int64_t windows_with_unseen_ = 0;
  std::int64_t judged_us_ = 0;
  std::int64_t progress_us_ = 0;
  std::int64_t saved_us_ = 0;
};

}  // namespace jobcard
