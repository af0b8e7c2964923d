/* Prints "ready PID", then a line for each signal that it gets, until MS have passed without one after
 * the first. Usage: catch_signals MS [own-group] */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  if (argc > 2) setpgid(0, 0);
  sigset_t caught;
  sigfillset(&caught);
  sigdelset(&caught, SIGCONT);
  sigprocmask(SIG_BLOCK, &caught, NULL);
  dprintf(STDOUT_FILENO, "ready %d\n", getpid());

  const long quiet_ms = strtol(argv[1], NULL, 10);
  struct timespec patience = {30, 0};
  for (int signal = 0; (signal = sigtimedwait(&caught, NULL, &patience)) > 0;) {
    dprintf(STDOUT_FILENO, "got %d\n", signal);
    patience = (struct timespec){quiet_ms / 1000, quiet_ms % 1000 * 1000000};
  }
  return 0;
}
