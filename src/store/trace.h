/* A trace is each thread's MPI calls in their order, to the nanosecond. A call is one event, or one
 * for each thing that it did. Ranks are those of MPI_COMM_WORLD. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

enum trace_kind {
    TRACE_CALL, /* it did none of the following */
    /* A message to `peer`. With a `request`, the call only started it. */
    TRACE_SEND,
    /* The call started a receive with this `request`. Its `peer` and `tag` may be TRACE_ANY. */
    TRACE_POST_RECEIVE,
    /* A message came from `peer`. With a `request` it had been posted before; else this call did.
     */
    TRACE_RECEIVE,
    TRACE_COMPLETE,  /* of the send or collective with this `request` */
    TRACE_CANCELLED, /* the send or receive with this `request` did not happen */
    TRACE_PUT,       /* one-sided, to `peer` */
    TRACE_GET,
    /* Collectives. `peer` is the root or TRACE_ANY, and `bytes` is what this rank sent. With a
     * `request`, the call only started it. All members have the same ones in the same order. */
    TRACE_BARRIER,
    TRACE_ALL_TO_ALL,
    TRACE_ONE_TO_ALL,
    TRACE_ALL_TO_ONE,
    TRACE_OTHER_COLLECTIVE,
    TRACE_KIND_COUNT,
};

#define TRACE_ANY UINT32_MAX

struct trace_event {
    uint64_t begin_ns, end_ns; /* of the call */
    uint64_t bytes;
    uint32_t stack;        /* of the caller, or 0 */
    uint32_t function;     /* an object of ROLE_MPI */
    uint32_t communicator; /* an object of ROLE_COMMUNICATOR, or 0 */
    uint32_t peer, tag;
    uint32_t request; /* counts up from 1 in a rank, in the order of starting; or 0 */
    uint8_t kind;     /* enum trace_kind */
    bool continues;   /* it belongs to the call of the event before it, and has its times */
    /* Calls of this thread may be missing just before it: they were made in a pause, or lost. */
    bool follows_gap;
};

#define TRACE_SLOT_COUNT 64
#define TRACE_COLUMN_COUNT 3

/* An event is stored as what differs from the last one at its call site, and two differences of
 * time. Encoder and decoder keep the same memory. */
struct trace_memory {
    struct trace_event slots[TRACE_SLOT_COUNT];
    uint64_t begin_ns, end_ns;
    uint32_t request;
};

/* A zeroed encoder is empty. */
struct trace_encoder {
    struct trace_memory memory;
    struct buffer columns[TRACE_COLUMN_COUNT];
    uint32_t count;
    uint64_t first_ns;
};

void trace_encoder_deinit(struct trace_encoder *encoder);
void trace_encode(struct trace_encoder *encoder, const struct trace_event *event);
/* Appends a piece that can be decoded by itself, and leaves the encoder empty. */
void trace_encoder_take(struct trace_encoder *encoder, struct buffer *out);

struct trace_decoder {
    struct trace_memory memory;
    struct cursor columns[TRACE_COLUMN_COUNT];
    uint64_t left;
    bool failed;
};

/* The piece must outlive the decoder. */
void trace_decoder_init(struct trace_decoder *decoder, struct cursor *piece);
/* False at the end, or with `failed` at malformed input. Ids are not checked. */
bool trace_decode(struct trace_decoder *decoder, struct trace_event *event);
