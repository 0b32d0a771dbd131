! Prints the elements a second of bench.cpp's case "interior", filled from Fortran.
program fortran_fill
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use kindling
  implicit none
  integer, parameter :: side = 256, calls = 30
  real(real64), allocatable :: u(:, :, :)
  type(kindling_recipe) :: noise
  integer(int64) :: start, finish, ticks
  integer :: c

  allocate (u(-1:side + 2, -1:side + 2, -1:side + 2), source=0.0_real64)
  noise = kindling_normal([1024, 1024, 1024])
  do c = 0, calls
    if (c == 1) call system_clock(start, ticks)
    call kindling_fill(noise, u(1:side, 1:side, 1:side), first=[257, 257, 257])
  end do
  call system_clock(finish)
  print "(g0)", real(side, real64)**3 * calls * ticks / (finish - start)
end program
