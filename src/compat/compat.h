/* The commands that stand in for Intel's. Each is a link to Sonde's one program, which tells by its
 * own name what it is to be, and turns its words into those of the one grammar. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

struct result;

struct compat_command {
    const char *name;
    const char *stands_for; /* such as "Intel VTune Profiler" */
    /* `words` follow the command's name, and end with NULL. Gives the exit status. */
    int (*run)(const struct compat_command *command, char *const *words);
};

/* NULL if the last part of the path is no such command's name. */
const struct compat_command *compat_find(const char *path);

/* "this vtune is Sonde 1.0, which stands in for ... and is not affiliated with Intel". The caller
 * frees it. */
NEVER_NULL char *compat_introduction(const struct compat_command *command);

/* A notice that, under a launcher, only the first rank prints. */
void compat_note(const char *format, ...) PRINTF_LIKE(1, 2);
/* The introduction, as such a note. */
void compat_introduce(const struct compat_command *command);
/* Prints and destroys an error, and gives its exit status. */
int compat_fail(struct error *error);
/* Tells of a program's status that is not passed on, unless it is 0. */
void compat_tell_status(int status);
/* Says on standard error what the result lacks, but for mere hints. */
void compat_warn(const struct result *result);

/* An error if `path` is a result, project or trace of Intel's own. Accepts NULL. */
MUST_USE struct error *compat_refuse_closed_format(const char *path);

/* Shows a result in the browser, or prints its address where there is no display. For a folder that
 * is no result, it shows those within; NULL is the current one. Gives the exit status. */
int compat_open_browser(const char *path);
