! The same calls through mpif.h (BINDING 1), the mpi module (2) or mpi_f08 (3).
program ranks
  use iso_c_binding
#if BINDING == 3
  use mpi_f08
#elif BINDING == 2
  use mpi
#endif
  implicit none
#if BINDING == 1
  include 'mpif.h'
#endif
  interface
    subroutine cali_begin_region(name) bind(c)
      import :: c_char
      character(kind=c_char) :: name(*)
    end subroutine
  end interface
  integer :: error, total, round

  call MPI_Init(error)
  call cali_begin_region('solve' // c_null_char)
  total = 1
  do round = 1, 3
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
  if (total /= 8) stop 1
end program
