! The time of an MPI call from Fortran, printed as best_time.h does. It leaves the clock's to programs in C.
program mpi_cost
  use, intrinsic :: iso_fortran_env, only: int64
  use mpi_f08
  implicit none
  external :: by_module
  call MPI_Init()
  call print_cost(by_module, "Allreduce, use mpi")
  call print_cost(by_f08, "Allreduce, use mpi_f08")
  call MPI_Finalize()
contains
  subroutine by_f08()
    double precision :: total
    call MPI_Allreduce(1d0, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_SELF)
  end subroutine

  double precision function best_ns(work)
    external :: work
    integer, parameter :: repeats = 50000
    integer(int64) :: began_ns, ended_ns
    integer :: round, i
    best_ns = 1d18
    do round = 1, 15
      call system_clock(began_ns)
      do i = 1, repeats
        call work()
      end do
      call system_clock(ended_ns)
      best_ns = min(best_ns, dble(ended_ns - began_ns) / repeats)
    end do
  end function

  subroutine print_cost(work, kind)
    external :: work
    character(*), intent(in) :: kind
    print "(f0.2, 4a)", best_ns(work), char(9), "inf", char(9), kind
  end subroutine
end program

subroutine by_module()
  use mpi
  implicit none
  double precision :: total
  integer :: error
  call MPI_Allreduce(1d0, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_SELF, error)
end subroutine
