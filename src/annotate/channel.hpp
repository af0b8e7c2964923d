#pragma once

#include "annotate/gather.hpp"
#include "annotate/report.hpp"

namespace jobcard {

/// One configured report: whether it is running, and when it is written. The caller holds the session's lock.
class Channel {
 public:
  /// One from CALI_CONFIG runs until the end, and is written by itself unless the program has done that.
  enum class Origin : std::uint8_t { environment, program };

  Channel(Request request, Origin origin);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] bool is_automatic() const { return origin_ == Origin::environment; }
  [[nodiscard]] bool is_running() const { return is_running_; }
  [[nodiscard]] bool has_started() const { return has_started_; }

  void start();
  void stop();
  /// Caliper starts CALI_CONFIG at the program's first use. Earlier calls of MPI would distort `Time %`.
  void forget_early_mpi();
  /// Writes the report, unless it would only repeat the last.
  void flush();
  /// The last chance to gather. The result is kept for a flush that may yet come.
  void before_finalize(Place place);
  void before_exit();
  /// In a forked child, where the report is the parent's.
  void disown() { is_disowned_ = true; }

 private:
  struct Outcome {
    Tally tally;
    bool is_across_ranks = false;
    bool is_ours_to_write = true;
  };

  [[nodiscard]] bool wants_gather() const { return request_.text(option::across_ranks) != "false"; }
  void set_running(bool running);
  Outcome collect(const std::optional<Place>& live);
  void write(const Outcome& outcome) const;

  Request request_;
  Origin origin_;
  std::unique_ptr<Report> report_;
  bool has_started_ = false;
  bool is_running_ = false;
  bool is_disowned_ = false;
  std::optional<std::int64_t> collected_events_;  ///< Empty until it has been collected.
  std::optional<Outcome> kept_;
  bool is_final_ = false;  ///< It has been gathered for the last time.
  Place place_;
};

}  // namespace jobcard
