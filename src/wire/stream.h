/* A thread's events, in the order of its calls. Unlike samples they may not be dropped, so a
 * stream grows by blocks for as long as the pool has any. The pool is a segment of its own, which a
 * program attaches at its first annotation. The collector frees a block when it has read it, and
 * the last one when the thread is gone. */
#pragma once

#include "wire/pool.h"

#define STREAM_BLOCK_SIZE 65536
#define STREAM_BLOCK_WORDS (STREAM_BLOCK_SIZE / 8 - 1)

struct stream_block {
    _Atomic uint32_t used; /* words */
    _Atomic uint32_t next; /* the following block's index plus one, once this one is closed */
    uint64_t words[STREAM_BLOCK_WORDS];
};

static inline size_t stream_pool_size(uint32_t word_count) {
    return STREAM_BLOCK_SIZE + (size_t)word_count * POOL_WORD_UNITS * STREAM_BLOCK_SIZE;
}

static inline struct pool stream_pool(void *segment, uint32_t word_count) {
    return (struct pool){segment, (uint8_t *)segment + STREAM_BLOCK_SIZE, STREAM_BLOCK_SIZE,
                         word_count};
}

/* An event is a word of kind, slot and time stamp, and for some kinds one or two operands. */
enum stream_kind {
    /* In these two, the stamp is a length, and so many bytes follow. */
    STREAM_NAME,        /* puts a name into the slot */
    STREAM_STACK_BYTES, /* the next piece of a copy for STREAM_SITE */
    STREAM_SITE,        /* wire/call_site.h */
    /* Annotations, whose slot is that of a name. */
    STREAM_BEGIN,
    STREAM_END,
    STREAM_PAUSE,
    STREAM_RESUME,
    STREAM_DETACH,
    STREAM_MARK,
    STREAM_THREAD_NAME,
    STREAM_EXIT,        /* tells how long the tasks and frames that are still open have lasted */
    STREAM_GAP,         /* events were lost before this */
    STREAM_BEGIN_KEYED, /* of a task that may overlap others, and ends by its key */
    STREAM_END_KEYED,
    STREAM_FRAME_BEGIN, /* a key, or 0 for the thread's own frames */
    STREAM_FRAME_END,
    STREAM_COUNTER_SET, /* a double */
    STREAM_COUNTER_ADD,
    STREAM_CODE, /* the address and size of generated code */
    /* The events of wrappers, whose slot is that of a call site. wire/waits.h has these: */
    STREAM_FIRST_PROBE,
    STREAM_WAIT_BEGIN = STREAM_FIRST_PROBE,
    STREAM_WAIT_END,
    STREAM_RELEASE,
    STREAM_OBJECT_MADE,
    STREAM_HELD_LOCKS,
    /* And wire/regions.h these: */
    STREAM_REGION_RUNTIME,
    STREAM_REGION_OPEN,
    STREAM_REGION_CLOSE,
    STREAM_REGION_ENTER,
    STREAM_REGION_LEAVE,
    STREAM_REGION_TASK,
    /* And wire/mpi.h these: */
    STREAM_MPI_TABLE,
    STREAM_MPI_RECORD, /* its operand is a number of words, which follow */
    STREAM_MPI_AGAIN,
    /* And wire/calls.h these: */
    STREAM_CALL_TABLE,
    STREAM_CALL_INDEX,
    STREAM_CALL_ARC,
    /* And wire/heap.h these: */
    STREAM_HEAP_BLOCK,
    STREAM_HEAP_SAMPLE,
    STREAM_HEAP_FREE,
    STREAM_HEAP_MAP,
    STREAM_HEAP_UNMAP,
    STREAM_HEAP_REMAP,
    STREAM_HEAP_UNDO,
    STREAM_HEAP_HIDDEN,
    /* And wire/io.h these: */
    STREAM_IO_START,
    STREAM_IO_CALL,
    STREAM_IO_NAME,
    STREAM_IO_FILE,
    STREAM_KIND_LIMIT,
};

#define STREAM_KIND_BITS 6
_Static_assert(STREAM_KIND_LIMIT <= 1 << STREAM_KIND_BITS, "a kind must fit its bits");

static inline size_t stream_operand_count(enum stream_kind kind) {
    static const uint8_t counts[1 << STREAM_KIND_BITS] = {
        [STREAM_SITE] = 2,         [STREAM_BEGIN_KEYED] = 1, [STREAM_END_KEYED] = 1,
        [STREAM_FRAME_BEGIN] = 1,  [STREAM_FRAME_END] = 1,   [STREAM_COUNTER_SET] = 1,
        [STREAM_COUNTER_ADD] = 1,  [STREAM_CODE] = 2,        [STREAM_WAIT_BEGIN] = 2,
        [STREAM_WAIT_END] = 1,     [STREAM_RELEASE] = 1,     [STREAM_OBJECT_MADE] = 2,
        [STREAM_HELD_LOCKS] = 1,   [STREAM_REGION_OPEN] = 2, [STREAM_REGION_CLOSE] = 1,
        [STREAM_REGION_ENTER] = 2, [STREAM_REGION_TASK] = 1, [STREAM_REGION_RUNTIME] = 2,
        [STREAM_MPI_TABLE] = 1,    [STREAM_MPI_RECORD] = 1,  [STREAM_MPI_AGAIN] = 1,
        [STREAM_CALL_TABLE] = 1,   [STREAM_CALL_INDEX] = 2,  [STREAM_CALL_ARC] = 1,
        [STREAM_HEAP_BLOCK] = 2,   [STREAM_HEAP_SAMPLE] = 2, [STREAM_HEAP_FREE] = 1,
        [STREAM_HEAP_MAP] = 2,     [STREAM_HEAP_UNMAP] = 2,  [STREAM_HEAP_REMAP] = 2,
        [STREAM_IO_START] = 1,     [STREAM_IO_CALL] = 2,     [STREAM_IO_NAME] = 2,
        [STREAM_IO_FILE] = 2,
    };
    return counts[kind];
}

/* A name is sent once, and then stands in a slot until another takes its place. */
#define STREAM_CACHED_SLOTS 256
#define STREAM_SPARE_SLOT 256 /* for a name that is too long to be remembered */
#define STREAM_NULL_SLOT 257
#define STREAM_SLOT_LIMIT 512
/* One more byte is sent of a longer name, to show that it was. */
#define STREAM_NAME_LIMIT 1024

#define STREAM_STAMP_SHIFT 15

static inline uint64_t stream_word(enum stream_kind kind, unsigned slot, uint64_t stamp) {
    return stamp << STREAM_STAMP_SHIFT | (uint64_t)slot << STREAM_KIND_BITS | kind;
}

static inline enum stream_kind stream_word_kind(uint64_t word) {
    return (enum stream_kind)(word & ((1 << STREAM_KIND_BITS) - 1));
}

static inline unsigned stream_word_slot(uint64_t word) {
    return word >> STREAM_KIND_BITS & (STREAM_SLOT_LIMIT - 1);
}

/* How far the word's stamp, of which it has only the low bits, lies after `stamp`. */
static inline int64_t stream_word_since(uint64_t word, uint64_t stamp) {
    return (int64_t)(word - (stamp << STREAM_STAMP_SHIFT)) >> STREAM_STAMP_SHIFT;
}
