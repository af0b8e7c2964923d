#include "wrapper/command.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "model/result.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

/// Returns only on failure, with the reason.
int become(char* const* arguments, const InheritedSignals& signals) {
  ::sigaction(SIGCHLD, &signals.on_child, nullptr);
  ::sigprocmask(SIG_SETMASK, &signals.blocked, nullptr);
  ::execvp(arguments[0], arguments);
  return errno;
}

}  // namespace

InheritedSignals block_all_signals() {
  InheritedSignals inherited;
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, &inherited.blocked);
  // If SIGCHLD stayed ignored, the kernel would throw the command's exit status away.
  const struct sigaction by_default{};
  ::sigaction(SIGCHLD, &by_default, &inherited.on_child);
  return inherited;
}

StartedCommand start_command(char* const* arguments, const InheritedSignals& signals,
                             const std::function<void(pid_t)>& before_exec) {
  SocketPair gate = before_exec ? local_socket_pair() : SocketPair{};
  std::array<int, 2> ends{-1, -1};
  const pid_t pid = ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
  if (pid < 0) {
    warn(Error{"running the command without recording it", describe_errno(errno)}.message());
    ::prctl(PR_SET_CHILD_SUBREAPER, 0);
    return {0, become(arguments, signals)};
  }
  const Descriptor from_child(ends[0]);
  Descriptor to_parent(ends[1]);
  int error = 0;
  if (pid != 0 && gate.ours) before_exec(pid);
  gate.ours.reset();
  if (pid == 0) {
    if (gate.theirs) wait_until(gate.theirs.get(), POLLIN, monotonic_us() + 2 * second_us);
    error = become(arguments, signals);
    ::_exit(::write(to_parent.get(), &error, sizeof error) > 0 ? 127 : 126);
  }
  to_parent.reset();
  if (::read(from_child.get(), &error, sizeof error) != sizeof error) return {pid, 0};
  ::waitpid(pid, nullptr, 0);
  return {0, error};
}

int report_exec_error(const char* command, int error) {
  Error failure{std::string("cannot run '") + command + "'", describe_errno(error)};
  if (error == ENOENT && std::strchr(command, '/') == nullptr) {
    failure = {failure.what, "command not found",
               "Check its name and PATH; a program in this folder needs './'."};
  } else if (error == ENOENT && ::access(command, F_OK) == 0) {
    failure = {failure.what, "its interpreter was not found",
               "Check its #! line, also for Windows line ends."};
  } else if (error == EACCES) {
    failure.remedy = "It must be a file that you may execute (chmod +x).";
  }
  warn(failure.message());
  return error == ENOENT ? 127 : 126;
}

void end_like(int wait_status) {
  if (!WIFSIGNALED(wait_status)) ::_exit(WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  ::prctl(PR_SET_DUMPABLE, 0);  // Our core file must not replace the command's.
  take_default_action(signal);
  ::_exit(128 + signal);  // The first process of a container cannot signal itself.
}

void take_default_action(int signal) {
  const struct sigaction by_default{};
  ::sigaction(signal, &by_default, nullptr);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  ::kill(::getpid(), signal);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  ::sigprocmask(SIG_BLOCK, &only, nullptr);
}

}  // namespace jobcard
