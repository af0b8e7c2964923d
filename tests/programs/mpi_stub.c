/* A serial library that stands in for MPI, with handles of its own, and one function that uses it. */
// NOLINTBEGIN(misc-use-internal-linkage): they are what it exports.
int MPI_Init(const int* argc, const char* const* argv) { return argc != 0 || argv != 0; }

int MPI_Allreduce(const int* in, int* out, int count, int type, int operation, int comm) {
  *out = *in + count + type + operation + comm;
  return 0;
}

int solve(void) {
  const int in = 1000;
  int out = 0;
  return MPI_Init(0, 0) + MPI_Allreduce(&in, &out, 1, 20, 300, 4000) + out;
}
// NOLINTEND(misc-use-internal-linkage)
