/* The commands that stand in for Intel's. Each is a link to Sonde's one program, which tells by its
 * own name what it is to be, and turns its words into those of the one grammar. */
#pragma once

#include "base/memory.h"

struct compat_command {
    const char *name;
    const char *stands_for; /* such as "Intel VTune Profiler" */
    /* `words` follow the command's name, and end with NULL. Gives the exit status. */
    int (*run)(const struct compat_command *command, char *const *words);
};

/* NULL if the last part of the path is no such command's name. */
const struct compat_command *compat_find(const char *path);

/* "vtune here is Sonde 1.0, which stands in for ... and is not affiliated with Intel". The caller
 * frees it. */
NEVER_NULL char *compat_introduction(const struct compat_command *command);
