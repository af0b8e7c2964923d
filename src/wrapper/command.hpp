#pragma once
// Starting the user's command as a shell would, and ending as it did.

#include <sys/types.h>

#include <csignal>
#include <functional>

namespace jobcard {

/// What the wrapper changes about itself, and the command must not inherit.
struct InheritedSignals {
  sigset_t blocked{};
  struct sigaction on_child{};
};

/// From here on, signals wait to be read from a signalfd.
InheritedSignals block_all_signals();

struct StartedCommand {
  pid_t pid = 0;
  int exec_error = 0;  ///< An errno, if the command could not be run. Then there is no process.
};

/// If there is no room for another process, the wrapper says so and becomes the command.
/// If there is a `before_exec`, the child waits until that has been called with its pid.
StartedCommand start_command(char* const* arguments, const InheritedSignals& signals,
                             const std::function<void(pid_t)>& before_exec);

/// Says why, and gives 127 for a command that was not found or 126 for one that could not be run.
int report_exec_error(const char* command, int error);

/// Lets a blocked signal do to this process what it does by default: end it, or stop it until continued.
void take_default_action(int signal);

/// Exits with the command's status, or dies of its signal.
[[noreturn]] void end_like(int wait_status);

}  // namespace jobcard
