#include "wrapper/signal_relay.hpp"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "sources/system_root.hpp"
#include "sources/task_files.hpp"
#include "wrapper/command.hpp"

namespace jobcard {
namespace {

Descriptor watch_all_signals() {
  sigset_t all;
  sigfillset(&all);
  return Descriptor(::signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
}

bool is_pending(int signal) {
  sigset_t pending;
  return ::sigpending(&pending) == 0 && sigismember(&pending, signal) == 1;
}

bool leads_process_group() { return ::getpgrp() == ::getpid(); }

bool has_stopped_child(pid_t parent) {
  const auto children =
      parse_pids(read_once(SystemRoot(), thread_path(parent, parent, "children")).value_or(""));
  return std::ranges::any_of(children, is_stopped);
}

}  // namespace

SignalRelay::SignalRelay(pid_t command, bool in_pipeline)
    : command_(command),
      witness_(command),
      signals_(watch_all_signals()),
      terminal_(leads_process_group() ? ::open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK) : -1),
      in_pipeline_(in_pipeline) {
  sigemptyset(&maybe_merged_);
}

SignalRelay::~SignalRelay() {
  if (terminal_ && ::tcgetpgrp(terminal_.get()) == command_) ::tcsetpgrp(terminal_.get(), ::getpgrp());
}

void SignalRelay::relay_next() {
  signalfd_siginfo info{};
  if (::read(signals_.get(), &info, sizeof info) != sizeof info) return;
  const auto sender = static_cast<pid_t>(info.ssi_pid);
  const bool our_own = sender != 0 && (sender == ::getpid() || sender == witness_.pid());
  if (info.ssi_signo != SIGCHLD && !our_own) relay(info);
}

void SignalRelay::relay(const signalfd_siginfo& info) {
  const auto signal = static_cast<int>(info.ssi_signo);
  // Two signals in quick succession may have become one for the witness, as they may for any process.
  const bool merged = sigismember(&maybe_merged_, signal) == 1;
  const bool witnessed = witness_.also_got(signal, static_cast<pid_t>(info.ssi_pid));
  sigdelset(&maybe_merged_, signal);
  if (witnessed && signal < SIGRTMIN && is_pending(signal)) sigaddset(&maybe_merged_, signal);

  if (witnessed) {
    // In our place the command would have led the group already, and could not have left it.
    if (leads_process_group() && ::getpgid(command_) == command_) ::kill(-command_, signal);
  } else if (std::cmp_equal(info.ssi_pid, command_)) {
    // It meant its parent, in whose place we stand.
    if (!merged && ::getppid() > 1) ::kill(::getppid(), signal);
  } else if (info.ssi_code == SI_QUEUE) {
    ::sigqueue(command_, signal, sigval{.sival_int = info.ssi_int});
  } else if (!merged) {
    ::kill(command_, signal);
  }
}

bool SignalRelay::lend_terminal() {
  if (!terminal_ || ::getpgid(command_) != command_ || ::tcgetpgrp(terminal_.get()) != ::getpgrp())
    return false;
  if (::tcsetpgrp(terminal_.get(), command_) != 0) return false;
  ::kill(-command_, SIGCONT);  // Whoever reached for the terminal too early was stopped.
  return true;
}

int SignalRelay::watch_terminal() {
  constexpr int longest_period_ms = 1000;
  if (!terminal_) return -1;
  // The rest of a pipeline loses the terminal by this, so there it takes a sign of need.
  if (!in_pipeline_ || (::getpgid(command_) == command_ && has_stopped_child(command_))) lend_terminal();
  watch_period_ms_ = std::min(2 * watch_period_ms_, longest_period_ms);
  return watch_period_ms_;
}

void SignalRelay::stop_like_command(int signal) {
  if ((signal == SIGTTIN || signal == SIGTTOU) && lend_terminal()) return;
  if (!is_pending(SIGCONT) && witness_.wake_me_with_command()) take_default_action(signal);
}

}  // namespace jobcard
