/* The variables that a loop's source text assigns to. A compiler keeps most temporaries in
 * registers, where no run shows that the source declares them outside the loop. */
#pragma once

#include "analysis/source_tokens.h"

#define LOOP_VARIABLES_TOKEN_LIMIT 20000

enum variable_role {
    VARIABLE_TEMPORARY, /* its first mention sets it anew */
    VARIABLE_CARRIED,   /* its first mention reads it */
    VARIABLE_ARRAY,     /* elements are assigned, and a clause can copy it */
    VARIABLE_POINTER,   /* likewise, but a clause would copy only its address */
};

/* An assignment to something that is declared outside the loop, and is no index of OpenMP's. */
struct loop_assignment {
    uint32_t name; /* the token that first mentions it */
    uint32_t line;
    enum variable_role role;
    bool is_step; /* it only adds to the variable, as to a counter */
};

struct loop_variables {
    uint32_t line; /* of its `for` or `do`; 0 if it has none that counts, or is past the limit */
    bool leaves_early;
    VECTOR(struct loop_assignment) assignments;
};

/* Of the loop that begins on a line, or whose heading reaches it. */
void loop_variables_init(struct loop_variables *variables, const struct source_tokens *tokens,
                         uint32_t line);
void loop_variables_deinit(struct loop_variables *variables);
