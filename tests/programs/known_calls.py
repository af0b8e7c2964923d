"""The calls of `use_mpi known`."""
from array import array

import mpi4py

mpi4py.rc.threads = False
from mpi4py import MPI  # noqa: E402

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
after, before = (rank + 1) % size, (rank - 1) % size
sent, got = array("i", [rank + 1] * 8), array("i", [0] * 8)
for _ in range(10):
    world.Sendrecv(sent, after, 0, got, before)
for _ in range(7):
    MPI.Request.Waitall([world.Irecv(got, before), world.Isend([sent, 2, MPI.INT], after)])
requests = [world.Recv_init(got, before), world.Send_init([sent, 3, MPI.INT], after)]
for _ in range(4):
    MPI.Prequest.Startall(requests)
    MPI.Request.Waitall(requests)
for request in requests:
    request.Free()
total = got[:1]
for _ in range(5):
    world.Allreduce(MPI.IN_PLACE, total)

backwards = world.Split(0, -rank)
if rank == 0:
    backwards.Send([sent, 5, MPI.INT], 0)
if rank == size - 1:
    backwards.Recv(got, size - 1)
backwards.Free()

window = MPI.Win.Create(got, 4, comm=world)
window.Fence()
window.Put([sent, 6, MPI.INT], after)
window.Fence()
window.Free()

file = MPI.File.Open(world, "known.out", MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Write_at_all(4 * rank, got[:1])
file.Close()
world.Barrier()
if rank == 0:
    print(total[0])
