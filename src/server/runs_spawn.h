/* Starts a command that inherits nothing of the server: no session, file or signal setting. */
#pragma once

#include <sys/types.h>

struct spawn {
    const char **command, **environment; /* each ends in NULL; the command begins with a path */
    const char *directory;
    int output; /* becomes stdout and stderr */
};

/* Returns 0 or an errno. */
int spawn_start(const struct spawn *spawn, pid_t *pid);
