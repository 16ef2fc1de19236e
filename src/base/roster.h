/* Pointers to things that come and go, found by ids that are numbered densely from 1. A zeroed
 * roster is empty. VECTOR_FOR_EACH visits its `list`, whose order changes when one is removed. */
#pragma once

#include "base/id_table.h"

struct roster_index {
    struct id_table places; /* by id, counted from 1 */
    u32_vector ids;         /* by place */
};

#define ROSTER(type)                                                                               \
    struct {                                                                                       \
        VECTOR(type *) list;                                                                       \
        struct roster_index index;                                                                 \
    }

/* The things themselves are the caller's to free. */
#define roster_deinit(roster)                                                                      \
    (vector_deinit(&(roster)->list), vector_deinit(&(roster)->index.ids),                          \
     id_table_deinit(&(roster)->index.places))

/* NULL if the id is absent. */
#define roster_find(roster, id)                                                                    \
    __extension__({                                                                                \
        uint32_t found_place = id_table_get(&(roster)->index.places, id);                          \
        found_place ? (roster)->list.items[found_place - 1] : NULL;                                \
    })

/* The id must be absent. */
#define roster_add(roster, id, thing)                                                              \
    (vector_push(&(roster)->list, thing), roster_index_add(&(roster)->index, id))

/* The id must be present. */
#define roster_remove(roster, id)                                                                  \
    __extension__({                                                                                \
        size_t left_place = roster_index_remove(&(roster)->index, id);                             \
        (void)((roster)->list.items[left_place] = (roster)->list.items[--(roster)->list.count]);   \
    })

static inline void roster_index_add(struct roster_index *index, uint32_t id) {
    vector_push(&index->ids, id);
    id_table_set(&index->places, id, (uint32_t)index->ids.count);
}

/* Returns the place, counted from 0, to which the last thing is to move. */
static inline size_t roster_index_remove(struct roster_index *index, uint32_t id) {
    uint32_t place = id_table_get(&index->places, id), last = index->ids.items[--index->ids.count];
    index->ids.items[place - 1] = last;
    id_table_set(&index->places, last, place);
    id_table_remove(&index->places, id);
    return place - 1;
}
