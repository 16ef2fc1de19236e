! A module procedure, an external one, and the program itself, each with work of its own.
module physics
  implicit none
  real(8), volatile :: state = 0
contains
  subroutine advance(steps)
    integer, intent(in) :: steps
    integer :: i
    do i = 1, steps
      state = state * 0.5d0 + 1
    end do
  end subroutine
end module

subroutine relax(steps)
  use physics
  integer, intent(in) :: steps
  do i = 1, steps
    state = state * 0.25d0 + 1
  end do
end subroutine

program weather
  use physics
  real :: now = 0
  do while (now < 0.12)
    call advance(500000)
    call relax(500000)
    do i = 1, 500000
      state = state * 0.125d0 + 1
    end do
    call cpu_time(now)
  end do
end program
