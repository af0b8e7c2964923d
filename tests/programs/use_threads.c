/* Starts threads and processes in ways that may upset a preloaded library. Usage: use_threads MODE COUNT
 *   short     COUNT threads in turn, each busy for 0.2 ms; a third of them leave by pthread_exit
 *   forks     COUNT times fork, vfork and system(), while another thread starts threads
 *   children  COUNT children in turn, which each start a thread
 *   closed    closes every descriptor and wipes its environment, then starts COUNT threads
 *   chain     starts a thread, then becomes itself with one less
 *   modules   COUNT times calls ./module.so, and opens and closes another library */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static atomic_int done;

static void* rest(void* argument) { return argument; }

static void* spin(void* leaves) {
  for (struct timespec used = {0}; used.tv_nsec < 200000;) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  if (leaves != NULL) pthread_exit(leaves);
  return NULL;
}

static void run(void* (*routine)(void*), void* argument) {
  pthread_t thread = 0;
  void* result = &thread;
  if (pthread_create(&thread, NULL, routine, argument) != 0 || pthread_join(thread, &result) != 0 ||
      result != argument)
    abort();
}

static void* keep_starting(void* unused) {
  while (!done) run(rest, NULL);
  return unused;
}

static void expect_success(pid_t child) {
  int status = -1;
  if (waitpid(child, &status, 0) != child || status != 0) abort();
}

static void fork_one_that_starts_a_thread(void) {
  const pid_t child = fork();
  if (child != 0) {
    expect_success(child);
    return;
  }
  run(rest, NULL);
  exit(0);
}

static void fork_beside_threads(long count) {
  pthread_t other = 0;
  pthread_create(&other, NULL, keep_starting, NULL);
  for (long i = 0; i < count; ++i) {
    fork_one_that_starts_a_thread();
    char* const words[] = {"true", NULL};
    // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,bugprone-unsafe-functions,cert-msc*)
    const pid_t child = vfork();
    if (child == 0) _exit(execvp(words[0], words));
    expect_success(child);
    if (system("exit 0") != 0) abort();  // NOLINT(cert-env33-c,bugprone-command-processor)
  }
  done = 1;
  pthread_join(other, NULL);
}

static void close_and_wipe(void) {
  for (char** variable = environ; *variable != NULL; ++variable) explicit_bzero(*variable, strlen(*variable));
  for (int descriptor = 0; descriptor < 1024; ++descriptor) close(descriptor);
}

#ifdef AT_LOAD
static void* start_another(void* argument) {
  run(spin, NULL);
  return argument;
}
__attribute__((constructor)) static void run_while_the_loader_waits(void) { run(start_another, NULL); }
#endif

static void call_module(long count) {
  int (*count_threads)(void) = NULL;
  *(void**)&count_threads = dlsym(dlopen("./module.so", RTLD_NOW), "count_threads");
  for (long i = 0; i < count; ++i) {
    if (count_threads() != 3) abort();
    dlclose(dlopen("libz.so.1", RTLD_NOW));
  }
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const char* const mode = argv[1];
  const long count = strtol(argv[2], NULL, 10);
  const int closes = strcmp(mode, "closed") == 0;
  if (closes) close_and_wipe();
  for (long i = 0; (closes || strcmp(mode, "short") == 0) && i < count; ++i)
    run(spin, i % 3 == 0 ? (void*)argv : NULL);
  if (closes) return dup(0) != -1 || dup(1) != -1 || dup(2) != -1 || dup(3) != -1;
  if (strcmp(mode, "modules") == 0) call_module(count);
  if (strcmp(mode, "forks") == 0) fork_beside_threads(count);
  for (long i = 0; strcmp(mode, "children") == 0 && i < count; ++i) fork_one_that_starts_a_thread();
  if (strcmp(mode, "chain") == 0 && count > 0) {
    char less[24];
    run(rest, NULL);
    (void)snprintf(less, sizeof less, "%ld", count - 1);
    execl("/proc/self/exe", argv[0], mode, less, NULL);
    return 1;
  }
  return 0;
}
