/* For each stack, the distinct classes of its frames, as a chain that it shares with its callers.
 * A class that recurs is in the chain once, so time added along a chain counts recursion once, and
 * takes as many steps as there are classes, however deep the stack. */
#pragma once

#include "profile/classifier.h"

struct class_link {
    uint32_t next; /* towards the root, and below this link's own id; 0 at the end */
    uint32_t class;
};

struct class_chains {
    VECTOR(struct class_link) links;
    uint32_t *heads; /* by stack */
};

/* Covers the stacks that are marked in `sampled`, and their callers. */
void class_chains_init(struct class_chains *chains, struct classifier *classifier,
                       const bool *sampled);
void class_chains_deinit(struct class_chains *chains);
