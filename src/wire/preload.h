/* Gets the runtime into a program through its environment. The collector does this for the first
 * program, and the runtime for each one after, between vfork and exec too: so nothing here
 * allocates. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRELOAD_LIBRARY_PREFIX "libsonde-"
#define PRELOAD_LIBRARY_NAME PRELOAD_LIBRARY_PREFIX "runtime.so"
#define PRELOAD_CHANNEL_VARIABLE "SONDE_CHANNEL"
#define PRELOAD_VARIABLE_COUNT 4

struct preload_settings {
    char library[PATH_MAX];
    char wrappers[PATH_MAX]; /* more libraries to preload, each followed by a colon */
    uint32_t leading_length; /* so much of that list goes before the user's own libraries */
    /* Whole entries: the channel, and where sonde.h and ITT's two interfaces find their library. */
    char variables[PRELOAD_VARIABLE_COUNT][PATH_MAX];
    uint64_t loader_device, loader_inode; /* the dynamic linker that the runtime was built for */
};

enum preload_verdict {
    PRELOAD_WORKS, /* or the program cannot be read, or does not exist */
    PRELOAD_STATIC,
    PRELOAD_SETUID,
    PRELOAD_ON_DEMAND, /* by choice: only the program's own annotations load it */
    PRELOAD_FOREIGN,   /* its dynamic linker would complain or fail: 32-bit, or another C library */
};

/* `search_path` is the value of PATH if a name without a slash is to be looked up; else NULL. */
enum preload_verdict preload_judge(const struct preload_settings *settings, const char *program,
                                   const char *search_path);

/* The room that preload_environment needs, in bytes. `environment` may be NULL. */
size_t preload_room(const struct preload_settings *settings, char *const *environment);
/* Builds in `room`, which is aligned for pointers, the environment with the runtime; or for a
 * foreign program, without it. */
char **preload_environment(const struct preload_settings *settings, enum preload_verdict verdict,
                           char *const *environment, void *room);

/* The value of a variable, or NULL. */
const char *preload_find(char *const *environment, const char *name);
/* Whether two entries are of the same variable. */
bool preload_same_variable(const char *entry, const char *other);
