/* The tables that define the command line. Parsing, validation and help are all made from them, so
 * an action is one row in actions.c, and an option or knob one row in options.c. */
#pragma once

#include "cli/invocation.h"

struct choice {
    const char *name; /* NULL past the last */
    const char *summary;
};

/* A closed set of names, which may live in another folder's table. */
struct choices {
    const char *noun, *plural;
    struct choice (*at)(size_t index);
};

extern const struct choices analysis_choices;
extern const struct choices report_choices;
extern const struct choices export_choices;
extern const struct choices key_choices;
extern const struct choices knob_choices;

enum action_bit {
    ACTION_COLLECT = 1 << 0,
    ACTION_REPORT = 1 << 1,
    ACTION_EXPORT = 1 << 2,
    ACTION_FINALIZE = 1 << 3,
    ACTION_HELP = 1 << 4,
    ACTION_VERSION = 1 << 5,
    ACTION_COMMAND = 1 << 6,
    ACTION_DOCTOR = 1 << 7,
    ACTION_SERVE = 1 << 8,
    ACTION_IMPORT = 1 << 9,
    ACTION_GPROF = 1 << 10,
    ACTION_ENV = 1 << 11,
};

enum subject_rule {
    SUBJECT_NONE,
    SUBJECT_OPTIONAL,
    SUBJECT_REQUIRED,
    SUBJECT_VERBATIM, /* all that follows goes to `command`, for a grammar of its own */
    SUBJECT_FILES,    /* any number, which go to the paths of `import` */
};

struct action {
    const char *name;
    char letter;   /* or 0 */
    bool launches; /* a program follows, and its exit status becomes Sonde's */
    enum action_bit bit;
    enum subject_rule subject_rule;
    const struct choices *subjects; /* NULL if any word will do */
    /* `*exit_status` starts as 0, and counts unless there is an error. */
    struct error *(*run)(const struct invocation *invocation, int *exit_status);

    const char *synopsis; /* what follows the name */
    const char *summary;
    const char *description;
    const char *examples[4];
};

extern const struct action actions[];
extern const size_t action_count;

/* An option or a knob. Rows may share a name if they serve different actions and either all or none
 * of them take a value. */
struct parameter {
    const char *name;
    char letter;      /* or 0 */
    unsigned actions; /* enum action_bit */

    const char *value_name; /* NULL for a switch */
    /* One of cli/value.h. Its error need not name the parameter. */
    struct error *(*read)(const struct parameter *parameter, const char *typed,
                          struct invocation *invocation);
    size_t field; /* the offset in struct invocation at which `read` stores */
    const struct choices *choices;
    double minimum, maximum;
    uint64_t unit; /* what 1 is stored as: so many nanoseconds or bytes. Or an enum source */

    const char *summary;
};

extern const struct parameter options[];
extern const size_t option_count;
extern const struct parameter knobs[];
extern const size_t knob_count;

/* These take a word without its dashes, and give NULL if it names nothing. Only after a dash may
 * the word be a letter. `action_bits` is a set of enum action_bit. */
const struct action *grammar_find_action(const char *word, bool dashed);
const struct parameter *grammar_find_option(const char *word, unsigned action_bits);

/* Gives the index of the choice, or an error that suggests the nearest and lists them all. */
MUST_USE struct error *grammar_choose(const struct choices *choices, const char *typed,
                                      struct arena *arena, size_t *index);
bool grammar_has_choice(const struct choices *choices, const char *name);
/* "a, b or c" */
const char *grammar_list_choices(const struct choices *choices, struct arena *arena);
