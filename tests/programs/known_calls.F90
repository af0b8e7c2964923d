! The calls of `use_mpi known`. Define USE_MPI or USE_F08, or neither for mpif.h.
#ifdef USE_F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
program known_calls
#if defined(USE_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#else
  include 'mpif.h'
#endif
  integer :: rank, ranks, next, before, i, e, total
  integer, asynchronous :: sent(8), got(8)
  integer(MPI_ADDRESS_KIND) :: window_bytes = 32, start = 0
  integer(MPI_OFFSET_KIND) :: offset
  HANDLE(MPI_Request) :: requests(2)
  HANDLE(MPI_Comm) :: reversed
  HANDLE(MPI_Win) :: window
  HANDLE(MPI_File) :: file

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  next = mod(rank + 1, ranks)
  before = mod(rank + ranks - 1, ranks)
  sent = rank + 1
  do i = 1, 10
    call MPI_Sendrecv(sent, 8, MPI_INTEGER, next, 0, got, 8, MPI_INTEGER, before, 0, MPI_COMM_WORLD, &
                      MPI_STATUS_IGNORE, e)
  end do
  do i = 1, 7
    call MPI_Irecv(got, 8, MPI_INTEGER, before, 0, MPI_COMM_WORLD, requests(1), e)
    call MPI_Isend(sent, 2, MPI_INTEGER, next, 0, MPI_COMM_WORLD, requests(2), e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
  end do
  call MPI_Recv_init(got, 8, MPI_INTEGER, before, 0, MPI_COMM_WORLD, requests(1), e)
  call MPI_Send_init(sent, 3, MPI_INTEGER, next, 0, MPI_COMM_WORLD, requests(2), e)
  do i = 1, 4
    call MPI_Startall(2, requests, e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
  end do
  do i = 1, 2
    call MPI_Request_free(requests(i), e)
  end do
  total = got(1)
  do i = 1, 5
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
  end do

  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, e)
  if (rank == 0) call MPI_Send(sent, 5, MPI_INTEGER, 0, 0, reversed, e)
  if (rank == ranks - 1) call MPI_Recv(got, 8, MPI_INTEGER, ranks - 1, 0, reversed, MPI_STATUS_IGNORE, e)
  call MPI_Comm_free(reversed, e)

  call MPI_Win_create(got, window_bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, e)
  call MPI_Win_fence(0, window, e)
  call MPI_Put(sent, 6, MPI_INTEGER, next, start, 6, MPI_INTEGER, window, e)
  call MPI_Win_fence(0, window, e)
  call MPI_Win_free(window, e)

  offset = 4 * rank
  call MPI_File_open(MPI_COMM_WORLD, 'known.out', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, e)
  call MPI_File_write_at_all(file, offset, got, 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)
  call MPI_File_close(file, e)
  call MPI_Barrier(MPI_COMM_WORLD, e)
  if (rank == 0) print '(i0)', total
  call MPI_Finalize(e)
end program
