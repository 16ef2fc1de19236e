/* Like a map, for keys that are numbered densely from 1: a lookup is one load. A zeroed table is
 * empty. */
#pragma once

#include "base/vector.h"

struct id_table {
    u32_vector values;
};

static inline void id_table_deinit(struct id_table *table) {
    vector_deinit(&table->values);
}

/* 0 if the id is absent. */
static inline uint32_t id_table_get(const struct id_table *table, uint32_t id) {
    return id < table->values.count ? table->values.items[id] : 0;
}

static inline void id_table_set(struct id_table *table, uint32_t id, uint32_t value) {
    if (id >= table->values.count)
        vector_resize(&table->values, (size_t)id + 1);
    table->values.items[id] = value;
}

static inline void id_table_remove(struct id_table *table, uint32_t id) {
    id_table_set(table, id, 0);
}
