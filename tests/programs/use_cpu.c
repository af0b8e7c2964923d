/* Uses CPU time in known ways. Times are in milliseconds.
 *   spin MS                  one thread computes
 *   children COUNT MS        children compute one after another, beside one long one
 *   orphans COUNT MS         the same, but their parents leave them; prints what they used
 *   unwaited COUNT MS        the same with SIGCHLD ignored, so that the kernel throws their time away
 *   threads COUNT MS NAME    named threads share one CPU, print their own figures, and rest
 *   ticking COUNT MS         threads wake ten times a second
 *   sleeping COUNT MS        threads sleep
 *   thread-forks COUNT MS    one of many ticking threads forks a child, which computes
 *   reuse-pid MS             two children in turn get the same pid (in a pid namespace of its own) */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long duration_ms;
static const char* thread_name;

static double own_cpu_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void spin(long milliseconds) {
  while (own_cpu_s() * 1000 < (double)milliseconds) {
    for (volatile int i = 0; i < 100000; i = i + 1) {
    }
  }
}

static void rest(long milliseconds) { usleep((useconds_t)milliseconds * 1000); }

static pid_t spawn(const char* name, long spin_ms, long rest_ms) {
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_NAME, name);
  spin(spin_ms);
  rest(rest_ms);
  dprintf(STDOUT_FILENO, "%s %d %f\n", name, getpid(), own_cpu_s());
  _exit(0);
}

static void* compute_and_report(void* unused) {
  prctl(PR_SET_NAME, thread_name);
  spin(duration_ms);
  for (int i = 0; i < 50; ++i) rest(1);
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  dprintf(STDOUT_FILENO, "%d %f %ld %ld %ld %d\n", gettid(), own_cpu_s(), usage.ru_nvcsw, usage.ru_nivcsw,
          usage.ru_minflt, sched_getcpu());
  rest(700);
  return unused;
}

static void* tick(void* unused) {
  for (long i = 0; i < duration_ms / 100; ++i) rest(100);
  return unused;
}

static void* doze(void* unused) {
  rest(duration_ms);
  return unused;
}

static void* fork_midway(void* unused) {
  rest(duration_ms / 3);
  waitpid(spawn("late", 100, duration_ms / 3), NULL, 0);
  return unused;
}

static void run_threads(long count, void* (*work)(void*), void* (*last_work)(void*)) {
  pthread_t* const threads = calloc((size_t)count, sizeof *threads);
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, (size_t)256 * 1024);
  for (long i = 0; i < count; ++i) {
    if (pthread_create(&threads[i], &small_stack, i + 1 < count ? work : last_work, NULL) != 0) abort();
  }
  for (long i = 0; i < count; ++i) pthread_join(threads[i], NULL);
  free(threads);
}

static void stay_on_this_cpu(void) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET((size_t)sched_getcpu(), &cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);
}

static void leave_orphans(long count) {
  for (long i = 0; i < count; ++i) {
    int alive[2];
    if (pipe(alive) != 0) abort();
    if (fork() == 0) {
      spawn("orphan", duration_ms, 0);
      _exit(0);
    }
    close(alive[1]);
    char byte = 0;
    if (read(alive[0], &byte, 1) != 0) abort();
    close(alive[0]);
    wait(NULL);
  }
  rest(200);
}

static void reuse_pid(void) {
  const pid_t first = spawn("first", duration_ms, 400);
  waitpid(first, NULL, 0);
  FILE* const last_pid = fopen("/proc/sys/kernel/ns_last_pid", "w");
  if (last_pid == NULL || fprintf(last_pid, "%d", first - 1) < 0 || fclose(last_pid) != 0) abort();
  waitpid(spawn("second", 2 * duration_ms, 400), NULL, 0);
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const char* const mode = argv[1];
  const long count = strtol(argv[2], NULL, 10);
  duration_ms = argc > 3 ? strtol(argv[3], NULL, 10) : count;
  thread_name = argc > 4 ? argv[4] : "worker";
  if (strcmp(mode, "unwaited") == 0 && signal(SIGCHLD, SIG_IGN) == SIG_ERR) abort();
  if (strcmp(mode, "children") == 0) spawn("long", count * duration_ms / 4, 0);
  if (strcmp(mode, "children") == 0 || strcmp(mode, "unwaited") == 0) {
    for (long i = 0; i < count; ++i) waitpid(spawn("short", duration_ms, 0), NULL, 0);
    wait(NULL);
  }
  if (strcmp(mode, "spin") == 0) spin(duration_ms);
  if (strcmp(mode, "orphans") == 0) leave_orphans(count);
  if (strcmp(mode, "reuse-pid") == 0) reuse_pid();
  if (strcmp(mode, "ticking") == 0) run_threads(count, tick, tick);
  if (strcmp(mode, "sleeping") == 0) run_threads(count, doze, doze);
  if (strcmp(mode, "thread-forks") == 0) run_threads(count, tick, fork_midway);
  if (strcmp(mode, "threads") == 0) {
    stay_on_this_cpu();
    run_threads(count, compute_and_report, compute_and_report);
  }
  return 0;
}
