#include "os/child.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "os/clock.hpp"

namespace jobcard {

bool wait_for_exit(pid_t child, std::int64_t deadline_us) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGCHLD);
  while (::waitpid(child, nullptr, WNOHANG) == 0) {
    if (monotonic_us() >= deadline_us) return false;
    const timespec timeout = to_timespec(deadline_us - monotonic_us());
    ::sigtimedwait(&only, nullptr, &timeout);
  }
  return true;
}

bool run_apart(const std::function<void()>& work, std::int64_t patience_us) {
  const pid_t child = ::fork();
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      work();
    } catch (const std::exception&) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  if (child < 0) return false;
  if (wait_for_exit(child, monotonic_us() + patience_us)) return true;
  ::kill(child, SIGKILL);
  wait_for_exit(child, monotonic_us() + second_us / 4);
  return false;
}

}  // namespace jobcard
