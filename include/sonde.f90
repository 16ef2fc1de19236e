! The calls of sonde.h for Fortran 2003. Compile this file with the program, and `use sonde`.
!
! Names are ordinary strings, whose trailing blanks are dropped. The calls may be made from any
! thread. When the program does not run under `sonde collect`, each tests one flag and returns.
module sonde
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: sonde_pause, sonde_resume, sonde_task_begin, sonde_task_end
    public :: sonde_frame_begin, sonde_frame_end, sonde_mark, sonde_thread_name

    ! Positions in sonde.h's struct sonde_hooks, whose first word is its size.
    integer, parameter :: pause_hook = 2, resume_hook = 3, task_begin_hook = 4, task_end_hook = 5
    integer, parameter :: frame_begin_hook = 6, frame_end_hook = 7, mark_hook = 8
    integer, parameter :: thread_name_hook = 9

    ! One more than Sonde keeps, so that it can tell of a name that was cut.
    integer, parameter :: name_limit = 1025

    ! Threads that race to connect all store the same word in these, so they need no lock. The
    ! procedures are recursive so that their own variables are on the calling thread's stack.
    logical, volatile :: is_absent = .false.
    type(c_ptr), volatile :: hooks_address = c_null_ptr

    abstract interface
        subroutine plain_hook() bind(c)
        end subroutine

        subroutine named_hook(name) bind(c)
            import :: c_char
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        type(c_ptr) function library_opener(path, flags) bind(c)
            import :: c_ptr, c_int
            type(c_ptr), value :: path
            integer(c_int), value :: flags
        end function
    end interface

    interface
        type(c_ptr) function secure_getenv(name) bind(c, name="secure_getenv")
            import :: c_ptr, c_char
            character(kind=c_char), intent(in) :: name(*)
        end function

        type(c_ptr) function dlsym(library, name) bind(c, name="dlsym")
            import :: c_ptr, c_char
            type(c_ptr), value :: library
            character(kind=c_char), intent(in) :: name(*)
        end function

        type(c_ptr) function errno_address() bind(c, name="__errno_location")
            import :: c_ptr
        end function
    end interface

contains

    ! Nothing is recorded from a pause to a resume, in any thread. They do not nest.
    recursive subroutine sonde_pause()
        if (.not. is_absent) call call_plain(pause_hook)
    end subroutine

    recursive subroutine sonde_resume()
        if (.not. is_absent) call call_plain(resume_hook)
    end subroutine

    ! A task is a named stretch of one thread's work. Tasks nest, and an end closes the innermost.
    recursive subroutine sonde_task_begin(name)
        character(len=*), intent(in) :: name
        if (.not. is_absent) call call_named(task_begin_hook, name)
    end subroutine

    recursive subroutine sonde_task_end()
        if (.not. is_absent) call call_plain(task_end_hook)
    end subroutine

    ! A frame is one event or iteration. A begin ends the calling thread's previous frame.
    recursive subroutine sonde_frame_begin()
        if (.not. is_absent) call call_plain(frame_begin_hook)
    end subroutine

    recursive subroutine sonde_frame_end()
        if (.not. is_absent) call call_plain(frame_end_hook)
    end subroutine

    ! Notes this moment.
    recursive subroutine sonde_mark(name)
        character(len=*), intent(in) :: name
        if (.not. is_absent) call call_named(mark_hook, name)
    end subroutine

    ! Names the calling thread in reports, with up to 63 bytes.
    recursive subroutine sonde_thread_name(name)
        character(len=*), intent(in) :: name
        if (.not. is_absent) call call_named(thread_name_hook, name)
    end subroutine

    recursive subroutine call_plain(position)
        integer, intent(in) :: position
        type(c_funptr) :: address
        procedure(plain_hook), pointer :: hook

        address = find_hook(position)
        if (.not. c_associated(address)) return
        call c_f_procpointer(address, hook)
        call hook()
    end subroutine

    recursive subroutine call_named(position, name)
        integer, intent(in) :: position
        character(len=*), intent(in) :: name
        character(kind=c_char, len=name_limit + 1) :: terminated
        type(c_funptr) :: address
        procedure(named_hook), pointer :: hook
        integer :: length

        address = find_hook(position)
        if (.not. c_associated(address)) return
        length = min(len_trim(name), name_limit)
        terminated(:length) = name(:length)
        terminated(length + 1:length + 1) = c_null_char
        call c_f_procpointer(address, hook)
        call hook(terminated)
    end subroutine

    recursive function find_hook(position) result(address)
        integer, intent(in) :: position
        type(c_funptr) :: address
        type(c_funptr), pointer :: hooks(:)
        type(c_ptr) :: table

        address = c_null_funptr
        table = hooks_address
        if (.not. c_associated(table)) table = connect()
        if (.not. c_associated(table)) return
        call c_f_pointer(table, hooks, [thread_name_hook])
        address = hooks(position)
    end function

    recursive function connect() result(table)
        type(c_ptr) :: table, library
        integer(c_int), pointer :: errno
        integer(c_int) :: saved_errno

        call c_f_pointer(errno_address(), errno)
        saved_errno = errno
        table = c_null_ptr
        library = open_runtime()
        if (c_associated(library)) table = dlsym(library, "sonde_runtime_hooks"//c_null_char)
        hooks_address = table
        is_absent = .not. c_associated(table)
        errno = saved_errno
    end function

    ! dlopen is looked up, as in sonde.h: a static program has none to find, and is not annotated.
    recursive function open_runtime() result(library)
        type(c_ptr) :: library, path, address
        procedure(library_opener), pointer :: dlopen
        integer(c_int), parameter :: lazily = 1

        library = c_null_ptr
        path = secure_getenv("SONDE_RUNTIME"//c_null_char)
        if (.not. c_associated(path)) return
        address = dlsym(c_null_ptr, "dlopen"//c_null_char)
        if (.not. c_associated(address)) return
        call c_f_procpointer(transfer(address, c_null_funptr), dlopen)
        library = dlopen(path, lazily)
    end function

end module
