/* The time of one MPI call of each kind, on one rank. With an argument, of two threads at once. */
#include <mpi.h>
#include <pthread.h>

#include "best_time.h"

enum { repeats = 50000 };

static double sent = 1;
static double received;
static MPI_Request persistent[2];
static MPI_Request never_done;
static MPI_Comm copy;
static MPI_Datatype derived;

static void allreduce(void) {
  double own = 1;
  double sum = 0;
  MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
}

static void exchange_on(MPI_Comm comm, MPI_Datatype type) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Irecv(&received, 1, type, 0, 0, comm, &requests[0]);
  MPI_Isend(&sent, 1, type, 0, 0, comm, &requests[1]);
  MPI_Waitall(2, requests, statuses);
}
static void exchange(void) { exchange_on(MPI_COMM_WORLD, MPI_DOUBLE); }
static void exchange_derived(void) { exchange_on(copy, derived); }

static void restart(void) {
  MPI_Status statuses[2];
  MPI_Startall(2, persistent);
  MPI_Waitall(2, persistent, statuses);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}

static void poll_once(void) {
  int done = 0;
  MPI_Test(&never_done, &done, MPI_STATUS_IGNORE);
}

/* It does the least inside MPI, whose own contention would hide our cost. */
static void send_to_nobody(void) { MPI_Send(&sent, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD); }
static void* time_sends(void* cost_ns) {
  *(double*)cost_ns = best_ns(send_to_nobody, 4 * repeats);
  return NULL;
}

static void time_two_threads(void) {
  double costs_ns[2];
  pthread_t other = 0;
  pthread_create(&other, NULL, time_sends, &costs_ns[1]);
  time_sends(&costs_ns[0]);
  pthread_join(other, NULL);
  print_cost("Send, two threads", (costs_ns[0] + costs_ns[1]) / 2);
}

static void time_each_kind(void) {
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Type_contiguous(1, MPI_DOUBLE, &derived);
  MPI_Type_commit(&derived);
  MPI_Recv_init(&received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &persistent[0]);
  MPI_Send_init(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &persistent[1]);
  print_cost("Allreduce", best_ns(allreduce, repeats));
  print_cost("Irecv, Isend, Waitall", best_ns(exchange, repeats) / 3);
  print_cost("those, own communicator and type", best_ns(exchange_derived, repeats) / 3);
  print_cost("Startall, Waitall", best_ns(restart, repeats) / 2);
  MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &never_done);
  print_cost("Test", best_ns(poll_once, repeats));
  MPI_Send(&sent, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);
  MPI_Wait(&never_done, MPI_STATUS_IGNORE);
  for (int i = 0; i < 2; ++i) MPI_Request_free(&persistent[i]);
  MPI_Type_free(&derived);
}

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  argc > 1 ? time_two_threads() : time_each_kind();
  return MPI_Finalize();
}
