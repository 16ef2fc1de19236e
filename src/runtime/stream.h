/* The writing end of the calling thread's stream. */
#pragma once

#include "arch/cycle_counter.h"
#include "runtime/link.h"
#include "wire/stream.h"

#define STREAM_INLINE __attribute__((always_inline)) static inline

struct remembered_name {
    const char *address;
    char text[56];
};

struct stream {
    struct stream_block *block;
    /* In a block too, so that nothing is left when the thread ends. */
    struct remembered_name *names;
    uint32_t used, room; /* no room sends every event the slow way */
    bool has_gap, counts_cycles, is_busy;
    uint32_t retry_in;
};
extern THREAD_LOCAL struct stream this_stream;

/* The kernel zeroes this page in a forked child. A child that ran no fork handler, as after _Fork
 * or a raw clone, so stays out of its parent's streams. */
extern volatile bool stream_owner_mark[SYSTEM_LARGEST_PAGE_SIZE];

/* In a new process, and in the child of a fork. */
void stream_start(void);

/* Moves to a new block. False if there is none: the event is then lost, and counted. */
__attribute__((cold)) bool stream_grow(struct stream *stream);
__attribute__((cold)) void stream_count_as_lost(void);
/* Blocks for a table that the thread shares with the collector, or NULL. */
void *stream_take_blocks(size_t count, uint32_t *index);

/* The calls of a signal handler that has interrupted another call are lost, all of them, so the
 * stream stays whole and balanced. */
STREAM_INLINE bool stream_enter(struct stream *stream) {
    if (__builtin_expect(stream->is_busy || !stream_owner_mark[0], 0)) {
        stream_count_as_lost();
        return false;
    }
    stream->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

STREAM_INLINE void stream_leave(struct stream *stream) {
    atomic_signal_fence(memory_order_seq_cst);
    stream->is_busy = false;
}

STREAM_INLINE uint64_t stream_stamp(const struct stream *stream) {
    return __builtin_expect(stream->counts_cycles, 1) ? cycle_counter_read() : link_now_ns();
}

STREAM_INLINE void stream_publish(struct stream *stream, uint32_t used) {
    stream->used = used;
    atomic_store_explicit(&stream->block->used, used, memory_order_release);
}

STREAM_INLINE bool stream_has_room(struct stream *stream, size_t words) {
    return __builtin_expect(stream->used + words <= stream->room, 1) || stream_grow(stream);
}

/* There must be room. */
STREAM_INLINE void stream_append(struct stream *stream, enum stream_kind kind, unsigned slot,
                                 uint64_t stamp, uint64_t first, uint64_t second) {
    uint32_t used = stream->used, operands = (uint32_t)stream_operand_count(kind);
    uint64_t *words = &stream->block->words[used];
    words[0] = stream_word(kind, slot, stamp);
    if (operands >= 1)
        words[1] = first;
    if (operands >= 2)
        words[2] = second;
    stream_publish(stream, used + 1 + operands);
}
