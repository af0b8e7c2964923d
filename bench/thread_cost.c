/* The time of OpenMP's constructs on two threads, and of starting a thread. */
#include <pthread.h>

#include "best_time.h"

static const int per_region = 1000;

static _Thread_local volatile int visits;

static void region(void) {
#pragma omp parallel num_threads(2)
  ++visits;
}

static void barriers(void) {
#pragma omp parallel num_threads(2)
  for (int i = 0; i < per_region; ++i) {
#pragma omp barrier
  }
}

static void tasks(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int i = 0; i < per_region; ++i) {
#pragma omp task
    ++visits;
  }
}

static void* do_nothing(void* nothing) { return nothing; }

static void thread(void) {
  pthread_t other = 0;
  pthread_create(&other, NULL, do_nothing, NULL);
  pthread_join(other, NULL);
}

int main(void) {
  print_cost("pthread_create and join", best_ns(thread, 500));
  print_cost("OpenMP parallel region", best_ns(region, 10000));
  print_cost("OpenMP barrier", best_ns(barriers, 20) / per_region);
  print_cost("OpenMP task", best_ns(tasks, 20) / per_region);
  return 0;
}
