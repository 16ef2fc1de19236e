/* The selected stacks with every measure of the result. Unlike a call tree it keeps the lines and
 * addresses of calls: its nodes are the result's own stacks. */
#pragma once

#include "profile/profile.h"
#include "profile/tree_walk.h"

struct stack_tree {
    struct measure_list measures;
    struct amount_table amounts; /* by stack; stack 0 stands above the roots, and has the totals */
    struct tree_links *links;    /* by stack; they join only the stacks that have a total */
};

/* Release the tree even if this fails. */
MUST_USE struct error *stack_tree_init(struct stack_tree *tree, struct profile *profile);
void stack_tree_deinit(struct stack_tree *tree);

/* Whether any measure ends at this stack. */
bool stack_tree_has_self(const struct stack_tree *tree, uint32_t stack);

/* Replaces `sites` by the frames of the stack's own location, outermost first. */
void stack_tree_sites(const struct profile *profile, uint32_t stack, u32_vector *sites);
