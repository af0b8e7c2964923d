/* Prints "nanoseconds <tab> nanoseconds for two clock reads <tab> kind", from the best of several rounds. */
#include <stdio.h>
#include <time.h>

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static double best_ns(void (*work)(void), int repeats) {
  double best = 1e18;
  for (int round = 0; round < 15; ++round) {
    const double began_ns = now_ns();
    for (int i = 0; i < repeats; ++i) work();
    const double each_ns = (now_ns() - began_ns) / repeats;
    if (each_ns < best) best = each_ns;
  }
  return best;
}

static void read_clock_twice(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  clock_gettime(CLOCK_MONOTONIC, &now);
}

static void print_cost(const char* kind, double cost_ns) {
  printf("%.2f\t%.2f\t%s\n", cost_ns, best_ns(read_clock_twice, 50000), kind);
}
