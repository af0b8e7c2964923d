"""The time of an MPI call from Python, printed as best_time.h does. It leaves the clock's to programs in C."""
import timeit

from mpi4py import MPI

REPEATS = 50_000
cost_ns = 1e9 * min(timeit.repeat(MPI.COMM_SELF.Barrier, number=REPEATS, repeat=30)) / REPEATS
print(f"{cost_ns:.2f}\tinf\tBarrier, mpi4py")
