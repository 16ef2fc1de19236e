/* For each stack, the distinct classes of its frames, as a chain that it shares with its callers.
 * A class that recurs is in the chain once, so time added along a chain counts recursion once.
 * A link holds all frames up to the next stack that was sampled or where stacks part, so there are
 * at most twice as many links as sampled stacks, however deep those are. */
#pragma once

#include "profile/classifier.h"

struct class_link {
    uint32_t next;       /* towards the root, and below this link's own id; 0 at the end */
    uint32_t end;        /* its classes lie between the previous id's `end` and this */
    uint32_t leaf_class; /* of the running frame in the stack whose head this is, or 0 */
};

struct class_chains {
    VECTOR(struct class_link) links; /* link 0 has no classes */
    u32_vector classes;              /* the first is unused */
    uint32_t *heads;                 /* by sampled stack */
};

/* Covers the stacks that are marked in `sampled`. Unless `function` is 0, only the frames of that
 * function get a class. */
void class_chains_init(struct class_chains *chains, struct classifier *classifier,
                       const bool *sampled, uint32_t function);
void class_chains_deinit(struct class_chains *chains);
