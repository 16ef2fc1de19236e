/* Gathers collectives: the Nth that each member of a communicator starts on it is the same one. */
#pragma once

#include "trace/walk.h"

struct collectives {
    struct walk *walk;
    VECTOR(struct communicator) communicators;
    VECTOR(struct membership) memberships;
    struct map communicator_ids, membership_ids; /* indexes plus one */
    uint32_t *object_memberships;                /* by object: the last that used it, plus one */
    struct participant *participants;            /* by the index of a rank */
};

void collectives_init(struct collectives *collectives, struct walk *walk);
void collectives_deinit(struct collectives *collectives);

/* `rank` is an index into the walk's ranks. */
void collectives_join(struct collectives *collectives, uint32_t rank, const struct trace_call *call,
                      const struct trace_event *event);
/* Without a `call`, its completion stays unknown. */
void collectives_complete(struct collectives *collectives, uint32_t rank,
                          const struct trace_call *call, uint32_t request);
/* Stops waiting for the completion of the rank's requests; and if it has ended, for the rank. */
void collectives_abandon(struct collectives *collectives, uint32_t rank);
