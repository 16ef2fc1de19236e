/* A walk over all threads' events in the order of time, which pairs sends with receives and gathers
 * the members of collectives, by MPI's rules of order. Memory grows with the threads and with what
 * is in flight. Ranks are those of MPI_COMM_WORLD. */
#pragma once

#include "store/result.h"
#include "store/trace.h"

/* With a `thread` of 0, there is no such call. */
struct trace_call {
    uint64_t begin_ns, end_ns;
    uint32_t thread, rank;
    uint32_t stack, function;
    /* 0 unless the call has several events, as MPI_Waitall may. Then it is a small number that no
     * other call has until the visitor's `release`. */
    uint32_t shared;
};

/* One rank's side of a message or collective. In a blocking operation both calls are the same. */
struct trace_side {
    struct trace_call start;
    struct trace_call finish; /* none if its completion was not seen */
};

struct trace_message {
    const struct trace_side *send, *receive;
    const struct trace_call *probe; /* the blocking probe that found it, or NULL */
    uint64_t bytes;
    uint32_t communicator; /* the sender's object */
    uint32_t tag;
};

struct trace_collective {
    enum trace_kind kind;
    uint32_t communicator;            /* one member's object */
    uint32_t root;                    /* or TRACE_ANY */
    const struct trace_side *members; /* in no order */
    uint32_t member_count;
    uint32_t absent_count; /* members of the communicator whose call is not in the trace */
    uint64_t bytes;        /* that the members sent */
    bool between_groups;   /* on an intercommunicator */
};

struct trace_unmatched {
    /* TRACE_SEND: nobody was seen to receive it. TRACE_POST_RECEIVE: nothing came.
     * TRACE_RECEIVE: it came, but its sending is not in the trace. */
    enum trace_kind kind;
    const struct trace_side *side;
    uint64_t bytes;
    uint32_t communicator;
    uint32_t peer, tag; /* in a posted receive, each may be TRACE_ANY */
};

/* Any function may be NULL. What they are given lasts only for the call. Things are handed out as
 * they become certain, which is only roughly in the order of time. */
struct trace_visitor {
    void *context;
    void (*event)(void *context, const struct trace_call *call, const struct trace_event *event);
    void (*message)(void *context, const struct trace_message *message);
    void (*collective)(void *context, const struct trace_collective *collective);
    void (*unmatched)(void *context, const struct trace_unmatched *unmatched);
    /* Nothing more will refer to the call with this `shared` number. */
    void (*release)(void *context, uint32_t shared);
};

/* Zeroed options walk everything. */
struct trace_match_options {
    /* Only what overlaps this range is handed out; an `end_ns` of 0 is no limit. Matching counts
     * from the start, so the events before the range are read too, but few after it. */
    uint64_t begin_ns, end_ns;
    /* For clocks that are not aligned yet: by part, a rough shift for the order of the walk. Times
     * are handed out as they are stored, and what is doubtful is left out. */
    const int64_t *rough_shifts_ns;
};

/* Of what was handed out, or would have been. */
struct trace_match_counts {
    uint64_t messages, collectives;
    uint64_t unreceived, unanswered, unsent; /* the three kinds of trace_unmatched, in order */
    uint64_t partial_collectives;            /* with absent members */
    uint64_t doubtful; /* messages and collectives that were matched by time, after a gap */
    uint64_t reversed; /* messages that were received before they were sent */
};

/* `counts` may be NULL. A result without a trace has nothing to hand out. */
MUST_USE struct error *trace_match(const struct result *result,
                                   const struct trace_match_options *options,
                                   const struct trace_visitor *visitor,
                                   struct trace_match_counts *counts);

/* Sentences on what could not be matched, or NULL if all was. The caller frees them. */
char *trace_match_caveat(const struct trace_match_counts *counts);
