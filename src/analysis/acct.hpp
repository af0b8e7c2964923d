#pragma once
// The rows of energy accounting: a job, its steps, their nodes, and stretches of about ten seconds.

#include <functional>

#include "analysis/summary.hpp"

namespace jobcard {

/// The step that stands for the whole job, and in a series for the time outside its steps.
inline constexpr std::string_view script_step = "sb";

enum class AcctRows : std::uint8_t { steps, nodes, loops };

struct AcctJob {
  std::string id;
  std::string user;
};

struct AcctRow {
  std::string step;  ///< Empty outside Slurm.
  std::string application{};
  std::string node{};  ///< If the row is of one.
  bool has_probe = false;
  Reading nodes{};
  Reading start_unix_us{};
  Figure elapsed_s{};
  Figure io_bytes_per_s{};  ///< For each node.
  Figure mpi_percent{};
  MeterSummary meters{};
  EnergySummary energy{};
  Reading ranks{};
  Figure mean_cpus{};
  MeterRecord counted{};          ///< What `meters` was made from.
  std::vector<GpuRecord> gpus{};  ///< Means. In a series, a GPU has one for each stored row.
};

using TakeAcctRow = std::function<void(const AcctRow&)>;

/// The steps of one attempt that have a row, in their order.
std::vector<std::string> acct_steps(const std::vector<Recording>& recordings);

/// Nothing if these recordings have nothing of the step, or of the `part` that is given in its place.
std::optional<AcctRow> acct_row(std::vector<Recording> recordings, const std::string& step,
                                const std::optional<Selection>& part = {});

/// Turns one recording's series into rows of about ten seconds, none of which spans two steps.
class LoopRows {
 public:
  LoopRows(const Snapshot& snapshot, TakeAcctRow take_row);

  void add(const Series& block);
  void finish();

 private:
  struct Moment {
    JobRecord job;
    MeterRecord meters;
  };

  [[nodiscard]] std::string step_during(std::int64_t from_us, std::int64_t to_us) const;
  void end_row();

  const RunRecord& run_;
  TakeAcctRow take_row_;
  std::vector<const PartRecord*> steps_;
  std::string step_;
  Moment from_;
  Moment to_;
  std::vector<GpuRecord> gpus_;  ///< Since `from_`.
  bool step_has_row_ = false;
};

}  // namespace jobcard
