/* A second profiler, which counts barriers, and the duplications that it should not see. */
#include <mpi.h>
#include <stdio.h>

static int barriers;
static int duplications;

int MPI_Barrier(MPI_Comm comm) {
  ++barriers;
  return PMPI_Barrier(comm);
}

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm* newcomm, MPI_Request* request) {
  ++duplications;
  return PMPI_Comm_idup(comm, newcomm, request);
}

int MPI_Finalize(void) {
  printf("tool saw %d and %d\n", barriers, duplications);
  return PMPI_Finalize();
}
