/* The runtime's start in a process, and the functions that its wrappers pass on to. */
#pragma once

#include <pthread.h>
#include <spawn.h>
#include <threads.h>

struct next_functions {
    __typeof__(pthread_create) *pthread_create;
    __typeof__(thrd_create) *thrd_create;
    int (*dlclose)(void *);
    int (*execve)(const char *, char *const *, char *const *);
    int (*execvpe)(const char *, char *const *, char *const *);
    __typeof__(posix_spawn) *posix_spawn, *posix_spawnp;
};

/* They are looked up at the start, since dlsym is not safe between fork and exec. */
const struct next_functions *start_next_functions(void);

/* The I/O wrappers define this. It runs before any constructor of the program can use stdio. */
void sonde_io_start(void);
