! omp.c in Fortran, with a lock of each kind.
module parts
  use omp_lib
  implicit none
  double precision :: done(0:1), imbalance = 0, in_skewed = 0
  integer(omp_nest_lock_kind) :: nest_lock
  integer(omp_lock_kind) :: plain_lock
contains
  subroutine work(duration)
    double precision, intent(in) :: duration
    integer(8) :: start, now, rate
    call system_clock(start, rate)
    now = start
    do while (now < start + duration * rate)
      call system_clock(now)
    end do
    call omp_set_nest_lock(nest_lock)
    call omp_set_nest_lock(nest_lock)
    call omp_set_lock(plain_lock)
    call omp_unset_lock(plain_lock)
    call omp_unset_nest_lock(nest_lock)
    call omp_unset_nest_lock(nest_lock)
    done(omp_get_thread_num()) = omp_get_wtime()
  end subroutine

  subroutine skewed()
    double precision :: start, finish
    start = omp_get_wtime()
    !$omp parallel num_threads(2)
    call work(merge(0.02d0, 0.004d0, omp_get_thread_num() == 1))
    !$omp end parallel
    finish = omp_get_wtime()
    imbalance = imbalance + 2 * finish - sum(done)
    in_skewed = in_skewed + finish - start
  end subroutine

  subroutine balanced()
    integer :: i
    !$omp parallel do num_threads(2)
    do i = 1, 2
      call work(0.004d0)
    end do
  end subroutine
end module

program regions
  use parts
  implicit none
  integer, parameter :: instances = 10
  double precision :: start, before, in_balanced = 0
  integer :: i
  call omp_init_lock(plain_lock)
  call omp_init_nest_lock(nest_lock)
  start = omp_get_wtime()
  call work(0.2d0)
  do i = 1, instances
    call skewed()
    before = omp_get_wtime()
    call balanced()
    in_balanced = in_balanced + omp_get_wtime() - before
  end do
  print '(a, es12.6)', 'truth main ', omp_get_wtime() - start
  print '(a, es12.6)', 'truth skewed ', in_skewed
  print '(a, es12.6)', 'truth balanced ', in_balanced
  print '(a, es12.6)', 'truth imbalance ', imbalance
  print '(a, i0)', 'truth instances ', instances
end program
