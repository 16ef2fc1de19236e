/* The cost of each source line and of the calls from it, as Callgrind's format has them.
 *
 * Its readers take a function's total to be the sum of the calls to it. So a call of a function
 * that is on the stack already costs nothing, and function 0 calls every root. */
#pragma once

#include "export/stack_tree.h"

/* What one line of a function costs by itself, or through its calls of one callee. */
struct line_cost {
    uint32_t function, file, line;
    uint32_t callee; /* or 0 */
    uint64_t calls;  /* at least 1 with a callee, since readers take 0 for no call at all */
    uint64_t amounts_ns[MEASURE_COUNT];
};
typedef VECTOR(struct line_cost) line_cost_vector;

/* Sorted by function, file and line. Where a function's calls of another were counted, its lines'
 * calls add up to that count. */
MUST_USE struct error *line_costs_gather(struct profile *profile, const struct stack_tree *tree,
                                         line_cost_vector *costs);
