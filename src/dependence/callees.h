/* What is known of the functions that a watched loop calls. */
#pragma once

#include "dependence/trace.h"

/* Of the call or jump at this place. It lasts like the result, and may end in "@plt". */
const char *callee_name(const struct code_map *map, struct code_place caller);
/* Whether `next`, which a burst logged right after the caller, is the start of its callee. */
bool callee_is_followed(const struct code_map *map, struct code_place caller,
                        struct code_place next);
/* The number of arguments of a mathematical function that keeps no state; 0 for any other. */
unsigned callee_arity(const char *name);
/* How a function that was not followed joins its arguments. */
enum combination callee_combination(const char *name);
