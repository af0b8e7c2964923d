// slurmstepd has threads, so after fork there is no allocation and no logging.

#include "spawn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { channel_number = 3 };

static char program[PATH_MAX + 64];

void find_program(void) {
  Dl_info library;
  char path[PATH_MAX];
  if (dladdr(program, &library) == 0 || realpath(library.dli_fname, path) == NULL) return;
  *strrchr(path, '/') = '\0';
  (void)snprintf(program, sizeof program, "%s/../../libexec/jobcard/jobcard-plugin", path);
}

static void write_zero(const char* path) {
  const int file = open(path, O_WRONLY | O_CLOEXEC);
  if (file < 0) return;
  (void)!write(file, "0", 1);
  close(file);
}

/// On cgroup v1 slurmstepd stays out of the groups that track a step and count its CPU time.
/// On v2 it is in the step, and so are we.
static void join_extern_step(void) {
  static const char* const hierarchies[] = {"freezer", "cpuacct", "cpuset", "memory", "devices"};
  char text[4096] = "";
  const int file = open("/proc/self/cgroup", O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  (void)!read(file, text, sizeof text - 1);
  close(file);
  const char* job = strstr(text, "/job_");
  if (job == NULL) return;
  const char* const end = job + 1 + strcspn(job + 1, "/\n");
  while (job > text && job[-1] != ':') --job;
  for (size_t index = 0; index < sizeof hierarchies / sizeof *hierarchies; ++index) {
    char path[sizeof text + 64];
    (void)snprintf(path, sizeof path, "/sys/fs/cgroup/%s%.*s/step_extern/cgroup.procs", hierarchies[index],
                   (int)(end - job), job);
    write_zero(path);
  }
}

static void close_all_from(int first) {
#ifdef SYS_close_range
  if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
#endif
  for (long number = sysconf(_SC_OPEN_MAX) - 1; number >= first; --number) close((int)number);
}

static void keep_only(int channel, bool keeps_output) {
  const int copy = fcntl(channel, F_DUPFD, channel_number + 1);
  const int null = open("/dev/null", O_RDWR);
  for (int stream = 0; stream <= (keeps_output ? STDIN_FILENO : STDERR_FILENO); ++stream) {
    if (null < 0 || dup2(null, stream) < 0) _exit(1);
  }
  if (dup2(copy, channel_number) < 0) _exit(1);
  close_all_from(channel_number + 1);
}

static void become_program(char* const* words, char* const* variables) {
  if (getuid() == 0 || geteuid() == 0) _exit(1);
  // What is meant for the job must not end us, and our crash must leave nothing in the job's folder.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  const struct rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  execve(program, words, variables);
  _exit(1);
}

pid_t spawn_from_root(const struct identity* owner, char* const* words, int channel) {
  static char* const variables[] = {"PATH=/usr/bin:/bin", nullptr};
  const pid_t child = fork();
  if (child != 0) return child;
  join_extern_step();
  write_zero("/proc/self/oom_score_adj");  // slurmstepd is exempt from the killer.
  keep_only(channel, false);
  if (setsid() < 0 || chdir("/") != 0 || setgroups((size_t)owner->group_count, owner->groups) != 0 ||
      setresgid(owner->group, owner->group, owner->group) != 0 ||
      setresuid(owner->user, owner->user, owner->user) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
    _exit(1);
  }
  become_program(words, variables);
  return -1;
}

void spawn_from_task(char* const* words, char* const* variables, int channel, bool keeps_output) {
  const pid_t middle = fork();
  if (middle == 0) {
    if (fork() != 0) _exit(0);
    keep_only(channel, keeps_output);
    become_program(words, variables);
  }
  while (middle > 0 && waitpid(middle, nullptr, 0) < 0 && errno == EINTR) continue;
}
