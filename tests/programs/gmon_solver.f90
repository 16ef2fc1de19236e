! For gmon.out: module procedures, an internal procedure, recursion and a cycle.
module solver
  implicit none
  real(8) :: total = 0
contains
  subroutine relax(rounds)
    integer, intent(in) :: rounds
    integer :: i
    do i = 1, rounds
      total = total + sqrt(real(i, 8))
    end do
  end subroutine

  recursive subroutine coarsen(level)
    integer, intent(in) :: level
    call relax(50000)
    if (level > 0) call refine(level - 1)
  end subroutine

  recursive subroutine refine(level)
    integer, intent(in) :: level
    call coarsen(level)
  end subroutine
end module

recursive function factorial(n) result(product)
  integer, intent(in) :: n
  integer :: product
  product = 1
  if (n > 1) product = n * factorial(n - 1)
end function

program main
  use solver
  implicit none
  integer, external :: factorial
  integer :: step
  do step = 1, 40
    call advance()
  end do
  print *, total, factorial(10)
contains
  subroutine advance()
    call coarsen(5)
  end subroutine
end program
