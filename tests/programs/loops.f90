! The loops of loops.c. Fortran's arrays never overlap, so `may_alias` takes pointers.
module kernels
    implicit none
contains
    subroutine triad(n, a, b, c)
        integer, intent(in) :: n
        real(8) :: a(n), b(n), c(n)
        integer :: i
        do i = 1, n
            a(i) = b(i) + 3 * c(i)
        end do
    end subroutine

    subroutine may_alias(n, a, b)
        integer, intent(in) :: n
        real(8), pointer, contiguous :: a(:), b(:)
        integer :: i
        do i = 1, n
            a(i) = b(i) * 0.5d0 + 1
        end do
    end subroutine

    subroutine recurrence(n, a)
        integer, intent(in) :: n
        real(8) :: a(0:n)
        integer :: i
        do i = 1, n
            a(i) = a(i - 1) * 0.5d0 + 1
        end do
    end subroutine

    subroutine strided_sum(n, stride, a, total)
        integer, intent(in) :: n, stride
        real(8) :: a(stride, n), total
        integer :: i
        total = 0
        do i = 1, n
            total = total + a(1, i)
        end do
    end subroutine

    subroutine calls_libm(n, a, b)
        integer, intent(in) :: n
        real(8) :: a(n), b(n)
        integer :: i
        do i = 1, n
            a(i) = exp(b(i))
        end do
    end subroutine
end module

program loops
    use kernels
    implicit none
    integer, volatile :: n = 1003, stride = 16
    real(8), target, save :: a(16 * 1003) = 0, b(16 * 1003) = 0.5d0, c(1003) = 0.25d0
    real(8), pointer, contiguous :: ahead(:), behind(:)
    real(8), volatile :: total
    real(8) :: start, now
    integer :: kernel, round, repeat

    ahead => a(2:)
    behind => a
    do kernel = 1, 5
        call cpu_time(start)
        do round = 1, huge(round) - 1
            do repeat = 1, 100
                if (kernel == 1) call triad(n, a, b, c)
                if (kernel == 2) call may_alias(n, ahead, behind)
                if (kernel == 3) call recurrence(n, a)
                if (kernel == 4) call strided_sum(n, stride, b, total)
                if (kernel == 5) call calls_libm(n, a, b)
            end do
            call cpu_time(now)
            if (round >= 10 .and. now - start > 0.02d0) exit
        end do
    end do
end program
