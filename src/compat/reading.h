/* For the commands that print tables of their own from a result. */
#pragma once

#include "cli/output.h"
#include "compat/translation.h"
#include "profile/profile.h"

struct reading {
    char *directory;
    struct output output;
    struct result *result;
    struct selection selection;       /* set before reading_open */
    struct finalize_options finalize; /* likewise, and borrowed */
    struct profile profile;
};

/* Reads options and paths in any order. One-letter switches may be run together, as in -fD. */
MUST_USE struct error *reading_parse(struct translation *translation,
                                     const struct foreign_option *table, string_vector *paths);
/* Prints the help or the version if one of them was asked for, and tells whether it was. */
bool reading_answer_question(const struct translation *translation, const char *help);

/* Either path may be NULL: the newest result, and standard output. It must not move. */
MUST_USE struct error *reading_open(struct reading *reading, const char *path,
                                    const char *output_path);
void reading_deinit(struct reading *reading);
/* Completes the output, and warns of what the result lacks. */
MUST_USE struct error *reading_commit(struct reading *reading);
