/* The sends and receives that wait for each other, in a pair of queues for each envelope. */
#pragma once

#include "trace/match.h"

struct envelope {
    uint64_t communicator; /* its address */
    uint32_t sender, receiver, tag;
};

/* A send or a receive. */
struct transfer {
    struct trace_side side;
    struct trace_call probe;
    uint64_t bytes;
    uint64_t order; /* of starting */
    uint32_t communicator;
    uint32_t channel, previous, next;
    bool is_send;
    bool is_settled; /* it can no longer be cancelled, and its envelope is known */
};

struct transfer_queue {
    uint32_t first, last;
};

struct channel {
    struct envelope envelope;
    struct transfer_queue sends, receives; /* by rising order */
    uint32_t next;                         /* in its bucket, or among the free */
    bool is_held_up;                       /* its owner keeps it even while it is empty */
};

/* A zeroed one is empty. Ids are indexes, 0 is none, and adding moves the items. */
struct channels {
    VECTOR(struct channel) list;
    VECTOR(struct transfer) transfers;
    u32_vector buckets;
    uint32_t free_channel, free_transfer;
};

void channels_deinit(struct channels *channels);

uint32_t channels_find(const struct channels *channels, const struct envelope *envelope);
/* Frees the channel if it is empty and not held up. */
void channels_tidy(struct channels *channels, uint32_t channel);

/* A zeroed transfer that is in no queue. */
uint32_t channels_add_transfer(struct channels *channels);
void channels_free_transfer(struct channels *channels, uint32_t transfer);
/* Returns the channel. */
uint32_t channels_enqueue(struct channels *channels, const struct envelope *envelope,
                          uint32_t transfer);
void channels_dequeue(struct channels *channels, uint32_t transfer);
