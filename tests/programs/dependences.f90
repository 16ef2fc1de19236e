! Loops over arrays with descriptors. The comment on a loop's line has its name.
module kernels
  implicit none
contains
  subroutine relax(a, b)
    real(8), intent(out) :: a(:, :)
    real(8), intent(in) :: b(:, :)
    integer :: i, j
    do j = 2, size(a, 2) - 1 ! relax
      do i = 2, size(a, 1) - 1 ! relax_column
        a(i, j) = 0.25d0 * (b(i - 1, j) + b(i + 1, j) + b(i, j - 1) + b(i, j + 1))
      end do
    end do
  end subroutine

  subroutine along_row(n, a)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n, n)
    integer :: j
    do j = 2, n ! along_row
      a(3, j) = 0.5d0 * a(3, j - 1) + 1
    end do
  end subroutine

  real(8) function norm(a)
    real(8), intent(in) :: a(:, :)
    integer :: i, j
    norm = 0
    do j = 1, size(a, 2) ! norm
      do i = 1, size(a, 1)
        norm = norm + a(i, j)**2
      end do
    end do
  end function
end module

program dependences
  use kernels
  implicit none
  real(8), allocatable :: a(:, :), b(:, :)
  real(8), volatile :: sink
  real(8) :: start, now
  integer, volatile :: n
  integer :: kernel, round
  n = 100
  allocate(a(n, n), b(n, n), source=1d0)
  do kernel = 0, 11
    call cpu_time(start)
    now = start
    do while (now < start + 0.01d0)
      do round = 1, 50
        if (mod(kernel, 3) == 0) call relax(a, b)
        if (mod(kernel, 3) == 1) call along_row(n, a)
        if (mod(kernel, 3) == 2) sink = norm(a)
      end do
      call cpu_time(now)
    end do
  end do
  deallocate(a, b)
end program
