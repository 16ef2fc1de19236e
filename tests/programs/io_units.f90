! Writes and reads a formatted and an unformatted file.
module units
  implicit none
  real(8) :: values(20000) = 1.5d0
contains
  subroutine save_both()
    integer :: i
    open (10, file='formatted', status='replace')
    do i = 1, size(values)
      write (10, '(i8, f12.3)') i, values(i)
    end do
    close (10)
    open (11, file='unformatted', form='unformatted', access='stream', status='replace')
    write (11) values
    write (11) values(1:10)
    close (11)
    open (12, file='records', form='unformatted', status='replace')
    do i = 1, 10
      write (12) values(1:100)
    end do
    close (12)
  end subroutine

  subroutine load_both()
    integer :: i, number
    open (10, file='formatted', status='old')
    do i = 1, size(values)
      read (10, *) number, values(i)
    end do
    close (10)
    open (11, file='unformatted', form='unformatted', access='stream', status='old')
    read (11) values
    read (11) values(1:10)
    close (11)
  end subroutine
end module

program io_units
  use units
  call save_both()
  call load_both()
  print *, sum(values)
end program
