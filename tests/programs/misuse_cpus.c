/* Parallel work with known faults. Times are of the wall clock. Usage: misuse_cpus MODE MS
 *   even      OpenMP threads all compute
 *   helped    one thread computes, beside eight that wake a hundred times a second
 *   light     OpenMP threads compute for a third of the time
 *   loop      an OpenMP loop with schedule(runtime), whose first half has ten times the work of its second
 *   workers   two threads, of which one has a fifth of the other's work
 *   queue     the same work, which they take piece by piece
 *   serial    one thread computes for MS, and then all OpenMP threads for half of that */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const int pieces = 120;

static double duration_s;
static atomic_int next_piece;

static double now_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void compute(double seconds) {
  for (const double end_s = now_s() + seconds; now_s() < end_s;) {
  }
}

static void compute_in_parallel(double seconds) {
  const double end_s = now_s() + seconds;
#pragma omp parallel
  compute(end_s - now_s());
}

static void compute_lightly(void) {
  const double end_s = now_s() + duration_s;
#pragma omp parallel
  while (now_s() < end_s) {
    compute(0.01);
    usleep(20000);
  }
}

static void run_uneven_loop(void) {
#pragma omp parallel for schedule(runtime)
  for (int piece = 0; piece < pieces; ++piece) compute((piece < pieces / 2 ? 2 : 0.2) * duration_s / pieces);
}

static void* tick(void* unused) {
  for (;;) usleep(10000);
  return unused;
}

static void* work_share(void* share) {
  compute(*(const double*)share * duration_s);
  return NULL;
}

static void* work_from_queue(void* unused) {
  while (atomic_fetch_add(&next_piece, 1) < pieces) compute(1.2 * duration_s / pieces);
  return unused;
}

static void run_workers(void* (*work)(void*)) {
  double shares[] = {1, 0.2};
  pthread_t threads[2];
  for (int at = 0; at < 2; ++at) pthread_create(&threads[at], NULL, work, &shares[at]);
  for (int at = 0; at < 2; ++at) pthread_join(threads[at], NULL);
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const char* const mode = argv[1];
  duration_s = strtod(argv[2], NULL) / 1000;
  if (strcmp(mode, "even") == 0) compute_in_parallel(duration_s);
  if (strcmp(mode, "light") == 0) compute_lightly();
  if (strcmp(mode, "loop") == 0) run_uneven_loop();
  if (strcmp(mode, "workers") == 0) run_workers(work_share);
  if (strcmp(mode, "queue") == 0) run_workers(work_from_queue);
  if (strcmp(mode, "helped") == 0) {
    pthread_t helper = 0;
    for (int count = 0; count < 8; ++count) pthread_create(&helper, NULL, tick, NULL);
    compute(duration_s);
  }
  if (strcmp(mode, "serial") == 0) {
    compute(duration_s);
    compute_in_parallel(duration_s / 2);
  }
  return 0;
}
