/* A main loop with a known period: use_loops PATTERN STEPS MICROSECONDS. Rank 0 prints the seconds that a
 * step really took. The patterns are in `take_step`. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int rank;
static int ranks;
static long period_us;

static void work(long divisor) {
  const long pause_us = period_us / divisor;
  const struct timespec pause = {pause_us / 1000000, pause_us % 1000000 * 1000};
  nanosleep(&pause, NULL);
}

/* The same in every rank and run. */
static int draw(int limit) {
  static uint64_t state = 7;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (int)(state >> 33U) % limit;
}

__attribute__((noinline)) static void exchange(int times) {
  for (volatile int done = 0; done < times; ++done) {
    int received = 0;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static void reduce(void) {
  int sum = 0;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void poll_for_messages(int times) {
  for (int found = 0; times > 0; --times)
    MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void call_anything(void) {
  int value = 0;
  int result = 0;
  const int choice = draw(5);
  if (choice == 0) MPI_Barrier(MPI_COMM_WORLD);
  if (choice == 1) MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (choice == 2) MPI_Scan(&value, &result, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (choice == 3) MPI_Reduce(&value, &result, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (choice == 4) reduce();
}

static void take_step(const char* pattern, int step) {
  if (strcmp(pattern, "stages") == 0) {
    for (int stage = 0; stage < 3; ++stage) {
      work(3);
      exchange(6);
    }
    reduce();
    return;
  }
  work(1);
  if (strcmp(pattern, "plain") == 0) reduce();
  if (strcmp(pattern, "bursts") == 0) exchange(6);
  if (strcmp(pattern, "nested") == 0) exchange(26), reduce();
  if (strcmp(pattern, "varying") == 0) exchange(2 + draw(12)), reduce();
  if (strcmp(pattern, "polls") == 0) exchange(1), poll_for_messages(draw(3000));
  if (strcmp(pattern, "tenth") == 0) exchange(2);
  if (strcmp(pattern, "tenth") == 0 && step % 10 == 9) reduce();
  if (strcmp(pattern, "random") == 0) call_anything();
}

int main(int count, char** words) {
  if (count != 4) return 2;
  const int steps = (int)strtol(words[2], NULL, 10);
  period_us = strtol(words[3], NULL, 10);
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  /* A loop of the set-up, which is not the main one. */
  for (int setting = 0, value = 0; setting < 200; ++setting) MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_SELF);
  const double began_s = MPI_Wtime();
  for (int step = 0; step < steps; ++step) take_step(words[1], step);
  if (rank == 0) printf("%.9f\n", (MPI_Wtime() - began_s) / steps);
  MPI_Finalize();
  return 0;
}
