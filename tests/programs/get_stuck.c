/* get_stuck HOW [HOW...]: rank N does the Nth, and later ranks the last. Each prints a line as it begins.
 * They go on until the file `go` exists, except those that wait for a rank that does. */
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Set if the program is linked to the annotation library. */
void cali_begin_region(const char* name) __attribute__((weak));
void cali_end_region(const char* name) __attribute__((weak));

static volatile double sink;

static int may_go(void) { return access("go", F_OK) == 0; }

static void compute(long steps) {
  for (long step = 0; step < steps; ++step) sink = sink * 0.5 + 1;
}

static inline __attribute__((always_inline)) void nap(void) { usleep(500000); /* line: nap */ }

static __attribute__((noinline)) void wait_for_go(void) {
  while (!may_go()) nap(); /* line: wait_for_go */
}

static void* compute_until_go(void* unused) {
  while (!may_go()) compute(1000000);
  return unused;
}

static void trickle(void) {
  const int file = open("trickle.out", O_WRONLY | O_CREAT, 0600);
  while (!may_go() && write(file, ".", 1) == 1) usleep(300000);
}

static void compute_and_probe(void) {
  for (int found = 0; !may_go(); compute(20000))
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

/* A stop would make this call fail. It is entered often, so that stops meet its beginning too. */
static __attribute__((noinline)) void wait_in_epoll(void) {
  struct epoll_event event;
  const int empty = epoll_create1(0);
  while (!may_go()) {
    if (epoll_wait(empty, &event, 1, 1) < 0 && errno == EINTR) abort();
    compute(20000);
  }
}

static void prepare(const char* how) {
  if (strcmp(how, "sleep") == 0) wait_for_go(); /* line: prepare */
  if (strcmp(how, "compute") == 0) compute_until_go(NULL);
  if (strcmp(how, "trickle") == 0) trickle();
  if (strcmp(how, "overlap") == 0) compute_and_probe();
  if (strcmp(how, "epoll") == 0) wait_in_epoll();
  pthread_t worker;
  if (strcmp(how, "worker") == 0) pthread_create(&worker, NULL, compute_until_go, NULL);
  if (strcmp(how, "openmp") != 0) return;
#pragma omp parallel num_threads(2)
  {
#pragma omp single
    wait_for_go();
  }
}

static void meet(const char* how) {
  int done = 0;
  if (strcmp(how, "recv") == 0)
    MPI_Recv(&done, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  while (strcmp(how, "iprobe") == 0) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
  const int naps = strcmp(how, "nap") == 0;
  if (naps || strcmp(how, "test") == 0) {
    MPI_Request request;
    MPI_Irecv(&done, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done) {
      if (naps) usleep(500);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  while (strcmp(how, "talk") == 0 && !done) {
    done = may_go();
    MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    usleep(200000);
  }
  MPI_Barrier(MPI_COMM_WORLD); /* line: meet */
}

int main(int count, char** words) {
  int rank = 0;
  int threading = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* const how = words[rank + 1 < count ? rank + 1 : count - 1];
  if (getenv("UNDUMPABLE") != NULL) prctl(PR_SET_DUMPABLE, 0);
  if (cali_begin_region) cali_begin_region("solve");
  if (cali_begin_region) cali_begin_region(how);
  printf("rank %d is %d\n", rank, (int)getpid());
  if (fflush(stdout) != 0) return 1;
  prepare(how);
  meet(how);
  if (cali_end_region) cali_end_region(how);
  if (cali_end_region) cali_end_region("solve");
  MPI_Finalize();
  return 0;
}
