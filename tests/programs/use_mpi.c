/* Uses MPI in known ways. Usage: use_mpi MODE [NUMBER]
 *   known        the calls that known_calls.F90 and known_calls.py make too
 *   collectives  each collective once, in place and with nonsense in the arguments that do not count
 *   late         rank 0 sleeps for NUMBER ms, and the others wait for it in a barrier
 *   polls        the same, while they poll
 *   stuck        the others wait for a message from rank 0, which sleeps for good
 *   threads      four threads, NUMBER times in turn, exchange 500 messages each
 *   groups       messages on communicators that are freed, between groups and to nobody
 *   rude         forks, runs a shell, and makes calls that fail
 *   turns        three threads in turn wait NUMBER ms each for rank 0
 *   sleep        every rank sleeps for NUMBER ms
 *   newer        MPI 4's calls, where they exist */
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __clang__
/* GCC takes MPICH's MPI_STATUSES_IGNORE for an array of no room. */
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

#define WORLD MPI_COMM_WORLD

static int rank;
static int size;
static int next;
static int before;

static void known(void) {
  int out[8] = {rank + 1};
  int in[8] = {0};
  int sum = 0;
  MPI_Request requests[2];
  for (int i = 0; i < 10; ++i)
    MPI_Sendrecv(out, 8, MPI_INT, next, 0, in, 8, MPI_INT, before, 0, WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < 7; ++i) {
    MPI_Irecv(in, 8, MPI_INT, before, 0, WORLD, &requests[0]);
    MPI_Isend(out, 2, MPI_INT, next, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Recv_init(in, 8, MPI_INT, before, 0, WORLD, &requests[0]);
  MPI_Send_init(out, 3, MPI_INT, next, 0, WORLD, &requests[1]);
  for (int i = 0; i < 4; ++i) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  for (int i = 0; i < 2; ++i) MPI_Request_free(&requests[i]);
  sum = in[0];
  for (int i = 0; i < 5; ++i) MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);

  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  if (rank == 0) MPI_Send(out, 5, MPI_INT, 0, 0, reversed);
  if (rank == size - 1) MPI_Recv(in, 8, MPI_INT, size - 1, 0, reversed, MPI_STATUS_IGNORE);
  MPI_Comm_free(&reversed);

  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(in, sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &window);
  MPI_Win_fence(0, window);
  MPI_Put(out, 6, MPI_INT, next, 0, 6, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);

  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(WORLD, "known.out", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, (MPI_Offset)rank * 4, in, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Barrier(WORLD);
  if (rank == 0) printf("%d\n", sum);
}

static void collectives(void) {
  static double all[64];
  static double own[64];
  int counts[4];
  int places[4];
  int bytes[4];
  int twos[4];
  MPI_Datatype types[4];
  MPI_Datatype nonsense = (MPI_Datatype)0x4c00dead;  // NOLINT(performance-no-int-to-ptr)
  for (int i = 0; i < size; ++i) {
    counts[i] = i + 1;
    places[i] = 8 * i;
    bytes[i] = 64 * i;
    twos[i] = 2;
    types[i] = MPI_DOUBLE;
  }
  MPI_Bcast(all, 3, MPI_DOUBLE, 0, WORLD);
  MPI_Reduce(own, all, 4, MPI_DOUBLE, MPI_SUM, 0, WORLD);
  MPI_Allgather(MPI_IN_PLACE, 7, nonsense, all, 2, MPI_DOUBLE, WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, 7, nonsense, all, counts, places, MPI_DOUBLE, WORLD);
  MPI_Alltoall(own, 2, MPI_DOUBLE, all, 2, MPI_DOUBLE, WORLD);
  MPI_Alltoallv(own, twos, places, MPI_DOUBLE, all, twos, places, MPI_DOUBLE, WORLD);
  MPI_Alltoallw(own, twos, bytes, types, all, twos, bytes, types, WORLD);
  MPI_Reduce_scatter(own, all, counts, MPI_DOUBLE, MPI_SUM, WORLD);
  if (rank == 0) {
    MPI_Gather(MPI_IN_PLACE, 7, nonsense, all, 2, MPI_DOUBLE, 0, WORLD);
    MPI_Gatherv(MPI_IN_PLACE, 7, nonsense, all, counts, places, MPI_DOUBLE, 0, WORLD);
    MPI_Scatter(all, 2, MPI_DOUBLE, MPI_IN_PLACE, 7, nonsense, 0, WORLD);
    MPI_Scatterv(all, counts, places, MPI_DOUBLE, MPI_IN_PLACE, 7, nonsense, 0, WORLD);
  } else {
    MPI_Gather(own, 2, MPI_DOUBLE, NULL, 7, nonsense, 0, WORLD);
    MPI_Gatherv(own, rank + 1, MPI_DOUBLE, NULL, NULL, NULL, nonsense, 0, WORLD);
    MPI_Scatter(NULL, 7, nonsense, own, 2, MPI_DOUBLE, 0, WORLD);
    MPI_Scatterv(NULL, NULL, NULL, nonsense, own, rank + 1, MPI_DOUBLE, 0, WORLD);
  }
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Type_vector(3, 1, 5, MPI_DOUBLE, &strided);
  MPI_Type_commit(&strided);
  MPI_Ibcast(all, 2, strided, 0, WORLD, &request);
  MPI_Type_free(&strided);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void wait_for_late_rank(int late_ms, int by_polling) {
  MPI_Barrier(WORLD);
  if (rank == 0) usleep((useconds_t)late_ms * 1000);
  const double began = MPI_Wtime();
  long polls = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (by_polling) MPI_Ibarrier(WORLD, &request);
  for (int done = !by_polling; !done; ++polls) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  if (!by_polling) MPI_Barrier(WORLD);
  printf("%d %f %ld\n", rank, MPI_Wtime() - began, polls);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}

static void stick(void) {
  if (rank == 0) pause();
  puts("stuck");
  (void)fflush(stdout);
  MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void* exchange(void* tag) {
  for (int i = 0; i < 500; ++i) {
    int out = 0;
    int in = 0;
    MPI_Sendrecv(&out, 1, MPI_INT, rank, *(int*)tag, &in, 1, MPI_INT, rank, *(int*)tag, WORLD,
                 MPI_STATUS_IGNORE);
  }
  return NULL;
}

static void exchange_in_threads(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    pthread_t threads[4];
    int tags[4] = {0, 1, 2, 3};
    for (int i = 0; i < 4; ++i) pthread_create(&threads[i], NULL, exchange, &tags[i]);
    for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
  }
}

/* On three ranks. Rank 0 sends 1 byte to rank 1, then 10 to rank 2 under the same handle and number, then 100
 * to rank 2 in the other group. */
static void groups(void) {
  char data[100] = {0};
  for (int round = 0; round < 2; ++round) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(WORLD, 0, round == 0 || rank == 0 ? rank : 3 - rank, &comm);
    if (rank == 0) MPI_Send(data, round == 0 ? 1 : 10, MPI_CHAR, 1, 0, comm);
    if (rank == 1 + round) MPI_Recv(data, 100, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
  }
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm across = MPI_COMM_NULL;
  MPI_Comm_split(WORLD, rank > 0, rank, &half);
  MPI_Intercomm_create(half, 0, WORLD, rank == 0, 0, &across);
  if (rank == 0) MPI_Send(data, 100, MPI_CHAR, 1, 0, across);
  if (rank == 2) MPI_Recv(data, 100, MPI_CHAR, 0, 0, across, MPI_STATUS_IGNORE);
  MPI_Send(data, 100, MPI_CHAR, MPI_PROC_NULL, 0, WORLD);
}

static jmp_buf way_out;
// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature.
static void jump_out(MPI_Comm* comm, int* code, ...) { longjmp(way_out, comm != NULL && code != NULL); }

__attribute__((noinline)) static void meet_further_down(int times) {
  volatile int used[256] = {0};
  while (used[times]++ < times) MPI_Barrier(WORLD);
}

static pthread_barrier_t all_have_waited;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static void* take_turn(void* late_ms) {
  pthread_mutex_lock(&turn);
  wait_for_late_rank(*(int*)late_ms, 0);
  pthread_mutex_unlock(&turn);
  pthread_barrier_wait(&all_have_waited);
  return NULL;
}

static void wait_in_turns(int late_ms) {
  pthread_t threads[3];
  pthread_barrier_init(&all_have_waited, NULL, 3);
  for (int i = 0; i < 3; ++i) pthread_create(&threads[i], NULL, take_turn, &late_ms);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
}

static void be_rude(void) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  const int bad_type = MPI_Send(&rank, 1, MPI_DATATYPE_NULL, 0, 0, comm) != MPI_SUCCESS;
  const int bad_rank = MPI_Send(&rank, 1, MPI_INT, size + 5, 0, comm) != MPI_SUCCESS;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(jump_out, &handler);
  MPI_Comm_set_errhandler(comm, handler);
  if (setjmp(way_out) == 0) MPI_Send(&rank, 1, MPI_INT, size + 5, 0, comm);
  meet_further_down(6);
  const pid_t child = fork();
  if (child == 0) _exit(7);
  int status = 0;
  waitpid(child, &status, 0);
  const int of_shell = system("exit 3");  // NOLINT(cert-env33-c,bugprone-command-processor)
  printf("%d %d %d %d\n", bad_type, bad_rank, WEXITSTATUS(status), WEXITSTATUS(of_shell));
}

#if MPI_VERSION >= 4
static void newer(void) {
  double values[4] = {0};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Bcast_c(values, 4, MPI_DOUBLE, 0, WORLD);
  MPI_Allreduce_init(MPI_IN_PLACE, values, 2, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
  for (int i = 0; i < 3; ++i) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  }
  MPI_Request_free(&request);
}
#else
/* As mpi4py asks. */
__attribute__((weak)) int MPI_Bcast_c(void);
__attribute__((weak)) int MPI_Allreduce_init(void);
static void newer(void) { printf("%d %d\n", MPI_Bcast_c != NULL, MPI_Allreduce_init != NULL); }
#endif

int main(int argc, char** argv) {
  const char* const mode = argc > 1 ? argv[1] : "";
  const int number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
  int level = 0;
  if (strcmp(mode, "threads") == 0) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
  } else if (strcmp(mode, "turns") == 0) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
  } else {
    MPI_Init(NULL, NULL);
  }
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  next = (rank + 1) % size;
  before = (rank + size - 1) % size;
  if (strcmp(mode, "known") == 0) known();
  if (strcmp(mode, "collectives") == 0) collectives();
  if (strcmp(mode, "late") == 0) wait_for_late_rank(number, 0);
  if (strcmp(mode, "polls") == 0) wait_for_late_rank(number, 1);
  if (strcmp(mode, "stuck") == 0) stick();
  if (strcmp(mode, "threads") == 0) exchange_in_threads(number);
  if (strcmp(mode, "groups") == 0) groups();
  if (strcmp(mode, "rude") == 0) be_rude();
  if (strcmp(mode, "turns") == 0) wait_in_turns(number);
  if (strcmp(mode, "sleep") == 0) usleep((useconds_t)number * 1000);
  if (strcmp(mode, "newer") == 0) newer();
  return MPI_Finalize();
}
