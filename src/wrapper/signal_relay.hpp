#pragma once

#include <sys/signalfd.h>

#include <csignal>

#include "wrapper/witness.hpp"

namespace jobcard {

/// Makes signals and job control work as if the command stood in the wrapper's place. The command stays
/// in the wrapper's process group, so the terminal and mpirun reach it directly; a signal that was sent
/// to the wrapper alone is passed on.
class SignalRelay {
 public:
  /// `in_pipeline` says that other programs share our process group and its terminal.
  SignalRelay(pid_t command, bool in_pipeline);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  /// Readable when a signal is waiting, SIGCHLD included.
  [[nodiscard]] int descriptor() const { return signals_.get(); }
  void relay_next();

  /// Stops the wrapper as the command has stopped, so that a shell sees it.
  void stop_like_command(int signal);

  /// A command that makes a group of its own, as `timeout` does, must be handed the terminal, and
  /// nothing tells us when. Returns the milliseconds until it should be called again, or -1.
  int watch_terminal();

  Witness& witness() { return witness_; }

 private:
  void relay(const signalfd_siginfo& info);
  bool lend_terminal();

  pid_t command_;
  Witness witness_;
  Descriptor signals_;
  Descriptor terminal_;  ///< Open only if we lead a process group on one.
  bool in_pipeline_;
  int watch_period_ms_ = 1;
  sigset_t maybe_merged_{};
};

}  // namespace jobcard
