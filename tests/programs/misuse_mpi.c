/* MPI steps with known faults, for about MS of the wall clock. Usage: misuse_mpi MODE MS [WHO]
 *   even     all ranks compute alike
 *   uneven   rank WHO computes five times as long as the others
 *   chatty   they compute next to nothing between reductions
 *   stalls   they sleep for their input, and five times as long on the host WHO */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double now_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void compute(double seconds) {
  for (const double end_s = now_s() + seconds; now_s() < end_s;) {
  }
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  MPI_Init(&argc, &argv);
  const char* const mode = argv[1];
  const char* const who = argc > 3 ? argv[3] : "";
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  const double end_s = now_s() + strtod(argv[2], NULL) / 1000;
  static int own[4096];
  static int all[4096];
  while (all[0] == 0) {
    if (strcmp(mode, "even") == 0) compute(0.1);
    if (strcmp(mode, "uneven") == 0) compute(rank == strtol(who, NULL, 10) ? 0.1 : 0.02);
    if (strcmp(mode, "stalls") == 0) usleep(strcmp(host, who) == 0 ? 500000 : 100000);
    own[0] = now_s() > end_s;
    MPI_Allreduce(own, all, 4096, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
