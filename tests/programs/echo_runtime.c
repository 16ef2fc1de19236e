/* A library for SONDE_RUNTIME to name, which prints each call that reaches it. */
#include <sonde.h>
#include <stdio.h>

#define ECHO(call)                                                                                 \
    static void echo_##call(void) {                                                                \
        puts(#call);                                                                               \
    }
#define ECHO_NAMED(call)                                                                           \
    static void echo_##call(const char *name) {                                                    \
        printf(#call "(%s)\n", name);                                                              \
    }

ECHO(pause)
ECHO(resume)
ECHO_NAMED(begin)
ECHO(end)
ECHO(frame)
ECHO(frame_end)
ECHO_NAMED(mark)
ECHO_NAMED(thread)

const struct sonde_hooks sonde_runtime_hooks = {
    sizeof(struct sonde_hooks),
    echo_pause,
    echo_resume,
    echo_begin,
    echo_end,
    echo_frame,
    echo_frame_end,
    echo_mark,
    echo_thread,
};
