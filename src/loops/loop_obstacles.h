/* What in the data flow of an innermost loop stands in the way of vectorizing it. */
#pragma once

#include "loops/value_graph.h"

/* The sooner one comes, the better it explains a scalar loop. */
enum obstacle {
    OBSTACLE_EARLY_EXIT,
    OBSTACLE_UNCOUNTABLE,
    OBSTACLE_RELOADED_BOUND,
    OBSTACLE_RELOADED_POINTER,
    OBSTACLE_TOTAL_IN_MEMORY,
    OBSTACLE_MEMORY_RECURRENCE,
    OBSTACLE_REGISTER_RECURRENCE,
    OBSTACLE_INDEXED_UPDATE,
    OBSTACLE_FLOATING_SUM,
    OBSTACLE_FLOATING_PRODUCT,
    OBSTACLE_FLOATING_EXTREME,
    OBSTACLE_BRANCH,
    OBSTACLE_X87,
    OBSTACLE_INTEGER_DIVISION,
    OBSTACLE_SCATTER,
    /* Those from here on only raise the cost, and a compiler may well overcome them. */
    OBSTACLE_GATHER,
    OBSTACLE_UNKNOWN_STRIDE,
    OBSTACLE_GAPS,
    OBSTACLE_MANY_ARRAYS,
    OBSTACLE_COUNT,
};

/* A set, with the bit 1 << obstacle for each. `unroll` is the iterations in a pass, or fewer. */
unsigned loop_obstacles_find(const struct value_graph *graph, unsigned unroll);
