/* The loops of the source. A compiler may make several machine loops of one: its versions. */
#pragma once

#include "loops/loop_traits.h"

enum version_kind {
    VERSION_SCALAR,
    VERSION_VECTOR_BODY,
    VERSION_VECTOR_REMAINDER,
    VERSION_REMAINDER,
    VERSION_PEELED,
};

struct loop_version {
    uint32_t source_loop;
    enum version_kind kind;
    struct loop_traits traits;
    uint32_t
        machine_loop; /* in the code map; 0 for a remainder that was unrolled into straight code */
    /* A remainder that also does all the work when a run-time test rules the vector versions out.
     * If it ran and they did not, it was the scalar version. */
    bool is_also_fallback;
};

struct source_loop {
    const char
        *name; /* "[loop in matvec at Multiply.c:69]", or "[loop in func@0x1a40 at 0x1a68]" */
    uint32_t function; /* an index in the code map's functions */
    uint32_t site;     /* the user's own line, within the function that it is named for; never 0 */
    uint32_t written_site; /* the loop's own line, which may be in an inlined header */
    uint64_t address;      /* of its first version's header */
    uint32_t parent; /* the source loop around it in the same function, whose id is lower; or 0 */
    uint32_t first_version, version_count; /* bodies first */
    bool has_vector_version;
    bool is_multiversioned; /* a run-time test chooses between a vector and a scalar version */
};

/* Row 0 of each vector stands for none. Ids follow from the result alone. */
struct source_loops {
    struct code_map map;
    struct arena arena;
    VECTOR(struct source_loop) loops;
    VECTOR(struct loop_version) versions;
    VECTOR(u32_vector) block_versions; /* by function of the map, and block: the innermost, or 0 */
    u32_vector location_versions;      /* by location, likewise */
};

/* Release them even if this fails. */
MUST_USE struct error *source_loops_init(struct source_loops *loops, const struct result *result);
void source_loops_deinit(struct source_loops *loops);
