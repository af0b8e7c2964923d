/* An MPI program whose annotations and calls are its arguments; see also script.h.
 * A word that starts with a digit and a colon is for that rank alone. */
#include <caliper/cali-mpi.h>

#include "script.h"

static void add_up_ranks(int rank) {
  int sum = 0;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("sum %d\n", sum);
}

/* The call with the most arguments. */
static void exchange_with_self(void) {
  const int sent = 42;
  int received = 0;
  MPI_Status status;
  MPI_Sendrecv(&sent, 1, MPI_INT, 0, 7, &received, 1, MPI_INT, 0, 7, MPI_COMM_SELF, &status);
  if (received != sent || status.MPI_TAG != 7) abort();
}

int main(int count, char** words) {
  int (*volatile const barrier)(MPI_Comm) = MPI_Barrier;
  int rank = 0;
  cali_mpi_init();
  for (int i = 1; i < count; ++i) {
    const char* word = words[i];
    if (word[1] == ':' && word[0] - '0' != rank) continue;
    if (word[1] == ':') word += 2;
    if (strcmp(word, "init") == 0) {
      MPI_Init(NULL, NULL);
      MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    } else if (strcmp(word, "finalize") == 0) {
      MPI_Finalize();
    } else if (strcmp(word, "barrier") == 0) {
      barrier(MPI_COMM_WORLD);
    } else if (strcmp(word, "allreduce") == 0) {
      add_up_ranks(rank);
    } else if (strcmp(word, "sendrecv") == 0) {
      exchange_with_self();
    } else if (!obey_common(word)) {
      return 2;
    }
  }
  return 0;
}
