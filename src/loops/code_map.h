/* The blocks and loops of the code that a result saved, and which of them each location is in. */
#pragma once

#include "base/map.h"
#include "loops/loop_forest.h"
#include "store/result.h"

/* A function that owns saved code, with all its pieces. */
struct mapped_function {
    uint32_t function;
    u32_vector code; /* its rows in the result, by rising address */
    struct flow_graph graph;
    struct loop_forest forest;
    u32_vector sites;    /* by instruction: its innermost site, or 0 */
    uint32_t first_loop; /* the id in the map of its forest's loop 0 */
    VECTOR(struct buffer) bytes;
};

/* A machine loop. A parent's id is below its child's. */
struct mapped_loop {
    uint32_t function; /* an index in `functions` */
    uint32_t index;    /* in that function's forest */
    uint32_t parent;   /* or 0 */
};

struct mapped_location {
    uint32_t function;    /* an index in `functions`; 0 if its code was not saved */
    uint32_t instruction; /* in that function's graph */
    uint32_t loop;        /* the innermost, or 0 */
};

/* Row 0 of each vector stands for none. Ids follow from the result alone. */
struct code_map {
    const struct result *result;
    VECTOR(struct mapped_function) functions;
    VECTOR(struct mapped_loop) loops;
    VECTOR(struct mapped_location) locations; /* by location */
    struct map dead_ends; /* by module and address: saved functions that never return */
    struct map labels;    /* by module and address */
};

/* Release the map even if this fails. */
MUST_USE struct error *code_map_init(struct code_map *map, const struct result *result);
void code_map_deinit(struct code_map *map);

/* The name of what a function's call or jump leads to, such as "exp@plt"; or NULL. */
const char *code_map_callee(const struct code_map *map, const struct mapped_function *function,
                            const struct instruction *instruction);
