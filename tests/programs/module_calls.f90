! Makes the calls of header_calls.c through the module, and some with odd names.
program module_calls
    use sonde
    implicit none
    character(len=2000) :: padded

    padded = "outer"
    call sonde_thread_name("first")
    call sonde_pause()
    call sonde_resume()
    call sonde_frame_begin()
    call sonde_task_begin(padded)
    call sonde_task_begin("inner  ")
    call sonde_task_begin("innermost and more"(1:9))
    call sonde_task_end()
    call sonde_task_end()
    call sonde_task_end()
    call sonde_frame_end()
    call sonde_mark("done")
    call sonde_mark("")
    call sonde_mark(" two words ")
    call sonde_mark(repeat("x", 5000))
end program
