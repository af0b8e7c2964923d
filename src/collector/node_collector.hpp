#pragma once

#include <poll.h>

#include <map>
#include <vector>

#include "collector/job_sampler.hpp"
#include "collector/pace.hpp"
#include "recording/background_file.hpp"
#include "recording/recorder.hpp"

namespace jobcard {

/// What every collector does: samples when it is time, takes orders, and writes the node's file.
/// It lives in a process of its own, with all signals blocked.
class NodeCollector {
 public:
  /// `roots` belongs to the caller. Orders also come in on `listener`, which may be empty.
  NodeCollector(CollectorPlan plan, const std::vector<TreeRoot>& roots, Descriptor listener);

  /// Waits for one of the caller's descriptors, whose `revents` it sets, or for `deadline_us`.
  /// It may return earlier, after an order.
  void wait(std::vector<pollfd>& watched, std::int64_t deadline_us);
  void sample_if_due();
  void sample_now() { take_sample(); }
  /// The order to flush, and `finish`, without a wait for the disk. What they write survives SIGKILL.
  void flush_without_sync();
  void finish_without_sync();
  void obey(std::string_view line);
  /// Obeys an order or answers a question that came from `caller`.
  void answer(const Descriptor& caller, const std::string& line);

  /// Takes the last sample, at `run().end_us`. Returns a recording of only the final summary.
  std::string finish();
  void close() { file_.close(storage_patience_us); }

  [[nodiscard]] std::int64_t age_us() const;
  /// The argument of an order to stop, once one has come.
  [[nodiscard]] const std::optional<std::string>& stop_order() const { return stop_order_; }
  [[nodiscard]] Failure file_failure() const { return file_.failure(); }
  [[nodiscard]] const CollectorPlan& plan() const { return plan_; }
  RunRecord& run() { return plan_.run; }
  JobSampler& sampler() { return sampler_; }

 private:
  const Sample& take_sample();
  void flush();
  void note_exited_rank(std::string_view arguments);
  const RunRecord& described_run();

  CollectorPlan plan_;
  Roots system_;
  const std::vector<TreeRoot>& roots_;
  std::vector<GapRecord> gaps_;
  std::array<Descriptor, 2> listeners_;
  Descriptor termination_;
  bool syncs_ = true;
  BackgroundFile file_;
  JobSampler sampler_;
  Recorder recorder_;
  Pace pace_;
  std::map<std::string, std::int64_t> exited_ranks_by_step_;
  std::optional<std::string> stop_order_;
};

}  // namespace jobcard
