program threadable
  implicit none
  integer :: i, n
  real(8) :: total, x
  n = 20000000 + command_argument_count()
  total = 0
  do i = 1, n
    x = 1d0 / i
    total = total + x * x
  end do
  print '(f10.6)', total
end program
