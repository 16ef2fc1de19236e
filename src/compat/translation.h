/* Turns another tool's options into Sonde's, by a table. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "cli/actions.h"
#include "cli/words.h"
#include "compat/compat.h"

struct translation;

enum treatment {
    TREAT_PASS,   /* it becomes Sonde's option `text`, or that of its own name */
    TREAT_IGNORE, /* it has no meaning here, and `text` says why */
    TREAT_REFUSE, /* it would change the answer, and `text` says what to do */
    TREAT_KEEP,   /* its value, or "" for a switch, is left for translation_value */
};

/* A table ends with a row that has no name. */
struct foreign_option {
    const char *name; /* in lower case, without dashes */
    char letter;      /* or 0 */
    bool takes_value;
    enum treatment treatment;
    const char *text;
    /* Optional, in place of the treatment. `value` is NULL for a switch. */
    struct error *(*translate)(struct translation *translation, const char *value);
};

struct kept_option {
    const char *name, *value;
};

struct translation {
    const struct compat_command *command;
    void *context;           /* the command's own */
    action_function *action; /* if set, translation_run calls it in place of the action's own */
    struct arena arena;
    struct words words;    /* those that are left */
    string_vector options; /* Sonde's, so far */
    VECTOR(struct kept_option) kept;
};

/* It must not move. */
void translation_init(struct translation *translation, const struct compat_command *command,
                      char *const *words);
void translation_deinit(struct translation *translation);

/* Does a command's work on a new translation, and prints its error. Gives the status that the work
 * has set, or else that of the error. */
int translation_main(const struct compat_command *command, char *const *words,
                     struct error *(*work)(struct translation *translation, int *exit_status));

/* Reads options up to the end, a bare word or `--`, and takes neither of those. An option that the
 * table lacks is an error, which suggests the nearest. */
MUST_USE struct error *translation_read(struct translation *translation,
                                        const struct foreign_option *table);
/* What was last typed for an option that is kept; or NULL. */
const char *translation_value(const struct translation *translation, const char *name);
void translation_keep(struct translation *translation, const char *name, const char *value);
/* Adds one of Sonde's options. `value` is NULL for a switch. */
void translation_add(struct translation *translation, const char *name, const char *value);
/* Whether that option of Sonde's has been added. */
bool translation_has(const struct translation *translation, const char *name);
/* The words after the options and an optional `--`, ended by NULL. */
char **translation_take_rest(struct translation *translation);
/* A path that stays true when the working directory changes. */
const char *translation_full_path(struct translation *translation, const char *typed);
/* Translates --search-dir [KIND[:FLAGS]=]DIR, as in src:r=./source. */
MUST_USE struct error *translation_search_dir(struct translation *translation, const char *value);

/* Runs `sonde ACTION SUBJECT OPTIONS -- PROGRAM`, and gives its status. `subject` and `program` may
 * be NULL. */
int translation_run(struct translation *translation, const char *action, const char *subject,
                    char *const *program);
/* Only parses that, for a command that runs the action itself. Release the invocation even if this
 * fails, and before the translation. */
MUST_USE struct error *translation_parse(struct translation *translation, const char *action,
                                         const char *subject, char *const *program,
                                         struct invocation *invocation);
