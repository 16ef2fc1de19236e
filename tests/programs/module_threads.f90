! Four OpenMP threads make their first calls at once, and thread N does N times the work.
program module_threads
    use, intrinsic :: iso_c_binding
    use omp_lib
    use sonde
    implicit none

    interface
        integer(c_int) function clock_gettime(clock, time) bind(c)
            import :: c_int, c_long
            integer(c_int), value :: clock
            integer(c_long), intent(out) :: time(2)
        end function
    end interface

    !$omp parallel num_threads(4)
    call work(omp_get_thread_num() + 1)
    !$omp end parallel

contains

    real(c_double) function cpu_now()
        integer(c_int), parameter :: thread_clock = 3
        integer(c_long) :: time(2)
        if (clock_gettime(thread_clock, time) /= 0) stop 1
        cpu_now = real(time(1), c_double) + real(time(2), c_double)*1d-9
    end function

    subroutine work(number)
        integer, intent(in) :: number
        character(len=32) :: name
        real(c_double) :: start
        real(c_double), volatile :: state
        integer :: round, step

        write (name, "(a, i0)") "part", number
        state = 0.5d0
        !$omp barrier
        call sonde_thread_name(name)
        start = cpu_now()
        do round = 1, 500
            call sonde_task_begin(name)
            do step = 1, 10000*number
                state = 3.9d0*state*(1 - state)
            end do
            call sonde_task_end()
        end do
        start = cpu_now() - start
        print "(3a, f9.6)", "truth ", trim(name), " ", start
    end subroutine

end program
