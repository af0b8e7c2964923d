#pragma once
// `run --on-hang` and `--kill-on-hang`. Without them nothing here runs.

#include "os/descriptor.hpp"
#include "sentry/post.hpp"

namespace jobcard {

struct HangOrders {
  std::string command;  ///< For a shell. May be empty.
  std::int64_t command_after_us = 0;
  Reading kill_after_us;

  [[nodiscard]] bool any() const { return !command.empty() || kill_after_us; }
};

/// 90s, 10min, 2h or 0:10:00. A bare number is refused: Slurm would read minutes where others read seconds.
Result<std::int64_t> parse_hang_duration(std::string_view text);

/// The wrapper's side of a process that carries out the orders. It must be started before the command.
class Sentry {
 public:
  Sentry() = default;
  Sentry(const HangOrders& orders, Post post);

  /// If the sentry is ending the job, waits for that: Slurm would kill it with the wrapper.
  void dismiss();

 private:
  Descriptor socket_;
};

}  // namespace jobcard
