/* The collector's half of wire/call_site.h, for one thread. A zeroed reader knows no sites. */
#pragma once

#include "base/buffer.h"
#include "collect/stream_source.h"
#include "wire/call_site.h"

struct site_reader {
    struct buffer copy;   /* registers, then stack */
    uint32_t *stacks;     /* by slot, once there is a site */
    uint32_t table_block; /* plus one */
};

void site_reader_deinit(struct site_reader *reader);
/* When the thread is gone. */
void site_reader_give_back(const struct site_reader *reader, const struct pool *pool);

void site_reader_add_bytes(struct site_reader *reader, unsigned slot, struct span bytes);
void site_reader_define(struct site_reader *reader, struct stream_source *source,
                        struct task_id task, unsigned slot, const struct annotation *event);

/* An id in the stack table, or 0. Its leaf is the wrapper's caller. */
static inline uint32_t site_reader_stack(const struct site_reader *reader, unsigned slot) {
    return reader->stacks && slot <= SITE_SPARE_SLOT ? reader->stacks[slot] : 0;
}
