/* The loops of a result as queries see them. It follows from the result alone, and making it
 * decodes all saved code, so only the queries that are about loops or blocks ask for it. */
#pragma once

#include "loops/source_loops.h"
#include "profile/profile.h"

struct loop_table {
    struct source_loops source;
    uint32_t *numbers;              /* by source loop, from loop_times_number */
    struct result_function *frames; /* by source loop: how it shows in a call tree */
};

/* Sets `profile->loops`, unless that was done before. */
MUST_USE struct error *loop_table_load(struct profile *profile);
/* Accepts NULL. */
void loop_table_destroy(void *table);

/* The innermost source loop, or 0. */
static inline uint32_t loop_table_at(const struct loop_table *table, uint32_t location) {
    return table->source.versions.items[table->source.location_versions.items[location]]
        .source_loop;
}

static inline uint32_t loop_table_parent(const struct loop_table *table, uint32_t loop) {
    return table->source.loops.items[loop].parent;
}
