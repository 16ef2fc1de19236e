/* Pairs sends with receives. On one envelope, the Nth send goes to the Nth receive that was posted.
 * A receive with a wildcard takes its place in that order once it is known what it got. */
#pragma once

#include "trace/channels.h"
#include "trace/walk.h"

struct messages {
    struct walk *walk;
    struct channels channels;
    struct mailbox *mailboxes; /* by the index of a rank */
    uint64_t order;
};

void messages_init(struct messages *messages, struct walk *walk);
void messages_deinit(struct messages *messages);

/* `rank` is an index into the walk's ranks. */
void messages_send(struct messages *messages, uint32_t rank, const struct trace_call *call,
                   const struct trace_event *event);
/* For TRACE_POST_RECEIVE and TRACE_RECEIVE. `probe` may be NULL. */
void messages_receive(struct messages *messages, uint32_t rank, const struct trace_call *call,
                      const struct trace_event *event, const struct trace_call *probe);
/* For TRACE_COMPLETE and TRACE_CANCELLED. False if the request is not one of these. */
bool messages_complete(struct messages *messages, uint32_t rank, const struct trace_call *call,
                       const struct trace_event *event);

/* Stops waiting for the completion of the rank's requests, at a gap or at its end. */
void messages_abandon(struct messages *messages, uint32_t rank);
/* After every rank has ended: hands out what is left. */
void messages_finish(struct messages *messages);
