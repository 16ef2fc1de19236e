! One large array that stays, and many small ones that go.
module fields
    implicit none
    real(8), allocatable :: field(:, :), work(:)
contains
    subroutine make_field()
        allocate (field(1000, 500))
        field = 1
    end subroutine
    subroutine step()
        allocate (work(32))
        work = field(1:32, 1)
        field(1, 2) = sum(work)
        deallocate (work)
    end subroutine
end module

program allocations
    use fields
    implicit none
    integer :: i
    call make_field()
    do i = 1, 300000
        call step()
    end do
end program
