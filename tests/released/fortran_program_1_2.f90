! A program written from the manual of release 1.2.0. data/fortran_program_1_2.txt is what it printed
! then. Neither may be edited to suit a later release.
program released
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use kindling
  implicit none
  character(*), parameter :: digits = "(*(es25.16e3))"
  type(kindling_recipe) :: recipe
  real(real64) :: u(0:3, 0:3), velocity(2, 2, 1), points(3, 2), k(2)
  real(real32) :: rows(2, 2)
  character(200) :: message
  integer :: stat

  recipe = kindling_normal([30, 20], seed=42_int64, stream="u", mean=1.0_real64, std=0.1_real64)
  print "(*(i3))", kindling_shape(recipe)
  call kindling_fill(recipe, u(1:2, 1:2), first=[0, 5], periodic=[.true., .false.])
  print digits, u(1:2, 1:2)
  call kindling_fill(recipe, u, first=[30, 20], stat=stat, errmsg=message)
  print "(l1)", stat == kindling_bad_input
  call kindling_free(recipe)

  recipe = kindling_uniform([2, 1000], low=-1.0_real64, high=1.0_real64, kind=real32)
  call kindling_fill_rows(recipe, rows, [1000, 4])
  print digits, rows
  call kindling_free(recipe)

  recipe = kindling_gaussian_field([2, 30, 20], model="matern", nu=1.5_real64, len_scale=[0.4_real64], &
                                   periodic=[.true., .false.], spacing=[0.1_real64, 0.2_real64], solenoidal=.true.)
  call kindling_fill(recipe, velocity)
  print digits, velocity
  call kindling_free(recipe)

  points = reshape([0, 0, 0, 40, 0, 0], [3, 2])
  recipe = kindling_field_at_points(points, seed=7_int64, len_scale=[90.0_real64, 30.0_real64, 2.0_real64], &
                                    angles=[0.5_real64, 0.1_real64, 0.0_real64], lognormal=.true.)
  call kindling_fill(recipe, k)
  print digits, k
  call kindling_free(recipe)

  recipe = kindling_from_deck(path="absent.toml", name="u", stat=stat)
  print "(l1)", stat /= 0
end program
