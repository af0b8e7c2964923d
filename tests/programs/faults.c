/* Preloaded into jobcard, to bring about what a test cannot ask of a real machine. FAULT is one of:
 *   stall        writes to a recording never return
 *   quota        they fail with EDQUOT, after the first
 *   clock-step   the time of day falls back by an hour each time it is read */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool fault_is(const char* name) {
  const char* const fault = getenv("FAULT");
  return fault != NULL && strcmp(fault, name) == 0;
}

static bool is_recording(int file) {
  char name[32];
  char target[PATH_MAX] = "";
  (void)snprintf(name, sizeof name, "/proc/self/fd/%d", file);
  const char* const ending = readlink(name, target, sizeof target - 1) > 0 ? strrchr(target, '.') : NULL;
  return ending != NULL && strcmp(ending, ".jobcard") == 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
ssize_t write(int file, const void* bytes, size_t count) {
  struct stat status;
  const bool recording = is_recording(file) && fstat(file, &status) == 0;
  while (recording && fault_is("stall")) pause();
  if (recording && fault_is("quota") && status.st_size > 0) {
    errno = EDQUOT;
    return -1;
  }
  return syscall(SYS_write, file, bytes, count);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec* now) {
  static time_t steps;
  const int result = (int)syscall(SYS_clock_gettime, clock, now);
  if (clock == CLOCK_REALTIME && fault_is("clock-step")) now->tv_sec -= 3600 * ++steps;
  return result;
}
