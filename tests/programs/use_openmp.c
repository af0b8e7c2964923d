/* Gives two threads work of 10 to 1, and prints the seconds that each saw. Usage: use_openmp MODE
 *   region   with no barrier but the region's own
 *   loop     in loops within one region
 *   tasks    as tasks, which run at a barrier
 *   single   in one thread, whose result the other waits for
 *   turns    in two regions, in which they take turns
 *   teams    evenly, in teams that shrink, grow and nest
 *   results  checks what the other constructs compute, and exits with 1 if any is wrong */
#include <stdio.h>
#include <string.h>
#include <time.h>

int omp_get_thread_num(void);

static double worked_s[2];

static double now_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void work(int is_long) {
  const double began_s = now_s();
  while (now_s() - began_s < (is_long ? 0.2 : 0.02)) {
  }
  worked_s[omp_get_thread_num()] += now_s() - began_s;
}

// NOLINTNEXTLINE(misc-use-internal-linkage): it is also built as a library.
int count_threads(void) {
  int seen = 0;
#pragma omp parallel num_threads(2) reduction(| : seen)
  {
    seen |= 1 << omp_get_thread_num();
#pragma omp barrier
  }
  return seen;
}

static int results_are_right(void) {
  long loop = 0;
  long tasks = 0;
  long task_loop = 0;
  int sections[2] = {0};
  int each[100] = {0};
#pragma omp parallel for schedule(dynamic, 3) num_threads(2)
  for (int i = 0; i < 100; ++i) each[i] = i;
#pragma omp parallel for schedule(runtime) reduction(+ : loop) num_threads(2)
  for (int i = 0; i < 100; ++i) loop += each[i];
#pragma omp parallel sections num_threads(2)
  {
#pragma omp section
    sections[0] = 1;
#pragma omp section
    sections[1] = 2;
  }
#pragma omp parallel reduction(task, + : tasks) num_threads(2)
  {
#pragma omp task in_reduction(+ : tasks)
    tasks += 5;
#pragma omp single
    // NOLINTBEGIN(clang-diagnostic-*): they are in the compiler's own code.
#pragma omp taskloop reduction(+ : task_loop)
    for (int i = 0; i < 100; ++i) task_loop += i;
    // NOLINTEND(clang-diagnostic-*)
  }
  return loop == 4950 && task_loop == 4950 && tasks == 10 && sections[0] + sections[1] == 3 &&
         count_threads() == 3;
}

#ifdef AT_LOAD
__attribute__((constructor)) static void run_while_the_loader_waits(void) { results_are_right(); }
#endif

static void sleep_in_teams(void) {
  const struct timespec pause = {0, 20000000};
  for (int round = 0; round < 10; ++round) {
#pragma omp parallel num_threads(4 - 2 * (round % 2))
    nanosleep(&pause, NULL);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
    nanosleep(&pause, NULL);
  }
}

int main(int argc, char** argv) {
  const char* const mode = argc > 1 ? argv[1] : "";
  if (strcmp(mode, "results") == 0) return !results_are_right();
  if (strcmp(mode, "teams") == 0) sleep_in_teams();
  for (int turn = 0; strcmp(mode, "turns") == 0 && turn < 2; ++turn) {
#pragma omp parallel num_threads(2)
    work(omp_get_thread_num() == turn);
  }
#pragma omp parallel num_threads(2)
  {
    if (strcmp(mode, "single") == 0) {
      int result = 0;
      if (omp_get_thread_num() == 1) work(1);
#pragma omp single copyprivate(result)
      work(result);
    }
    if (strcmp(mode, "region") == 0) work(omp_get_thread_num());
    for (int round = 0; strcmp(mode, "loop") == 0 && round < 2; ++round) {
#pragma omp for schedule(static)
      for (int i = 0; i < 2; ++i) work(i);
    }
    if (strcmp(mode, "tasks") == 0) {
#pragma omp single nowait
      for (int i = 0; i < 2; ++i) {
#pragma omp task
        work(i);
      }
    }
  }
  printf("%f %f\n", worked_s[0], worked_s[1]);
  return 0;
}
