/* A module of the run, and the search for the very file that ran. */
#pragma once

#include "binary/binary.h"
#include "store/journal.h"

enum module_state {
    MODULE_UNOPENED,
    MODULE_OPEN,
    /* Why it could not be opened; a later one tells the user more. */
    MODULE_MISSING,
    MODULE_UNREADABLE,
    MODULE_CHANGED,
};

struct module {
    struct journal_module record; /* with its own copies of the strings and bytes */
    enum module_state state;
    const char *cause;     /* MODULE_UNREADABLE */
    struct binary *binary; /* MODULE_OPEN */
};

/* The copies go into `arena`. */
void module_init(struct module *module, const struct journal_module *record, struct arena *arena);
void module_deinit(struct module *module);

/* Looks for the file of a MODULE_FILE or MODULE_VDSO, once. */
void module_open(struct module *module, const string_vector *search_directories,
                 struct arena *arena);
