/* Counted calls. Each thread keeps its arcs in blocks of the streams' pool, and the collector reads
 * the counts while they grow. An arc never moves. These events tell of them:
 *
 *   STREAM_CALL_TABLE  block          a call_table, in which the following arcs lie
 *   STREAM_CALL_INDEX  block, count   memory of the thread's own, to be freed after it
 *   STREAM_CALL_ARC    index          a new arc. Its addresses mean what is mapped at this moment
 */
#pragma once

#include "wire/stream.h"

struct call_arc {
    struct call_arc *next; /* of the same hash */
    uint64_t place;        /* to which the hook returns */
    uint64_t caller;       /* to which the function returns */
    uint64_t function;     /* its entry, if the hook is told; else 0 */
    volatile uint64_t count;
};

#define CALL_FIRST_HEADS 512
#define CALL_TABLE_ARCS                                                                            \
    ((STREAM_BLOCK_SIZE - CALL_FIRST_HEADS * sizeof(void *)) / sizeof(struct call_arc))

struct call_table {
    struct call_arc *heads[CALL_FIRST_HEADS]; /* serve a thread until it has more arcs */
    struct call_arc arcs[CALL_TABLE_ARCS];
};
