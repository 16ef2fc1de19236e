/* How a wrapper tells its caller's stack, without unwinding and mostly without copying.
 *
 * The first time that a thread calls from some place, it copies its registers and stack into its
 * stream, and gives that copy a slot. The collector unwinds it, and writes back where the return
 * addresses lay. From then on a few comparisons show whether a call has that very stack.
 *
 * STREAM_STACK_BYTES carry the copy: in slot 0 the registers, which start a new one, and in slot 1
 * the stack. STREAM_SITE ends it. Its operands are the return address, and the table's first block
 * times 2^32 plus the generation. Without a copy, only the caller is known. */
#pragma once

#include "wire/stream.h"

#define SITE_WAYS 8
#define SITE_SETS 56
#define SITE_CACHED_SLOTS (SITE_WAYS * SITE_SETS)
#define SITE_SPARE_SLOT SITE_CACHED_SLOTS /* holds until the thread's next site */
#define SITE_NONE (STREAM_SLOT_LIMIT - 1)
#define SITE_CHECK_LIMIT 31
#define SITE_TABLE_BLOCKS 2
#define SITE_COPY_LIMIT (1 << 20)

struct site_table {
    /* The runtime writes these. */
    struct site_key {
        uint64_t return_address; /* 0 in a free slot */
        uint32_t stack_pointer;  /* its low half */
        uint32_t generation;
    } keys[SITE_CACHED_SLOTS];
    /* The collector writes these, the generation last. They count if that equals the key's. */
    struct site_checks {
        _Atomic uint32_t generation;
        uint32_t count;
        struct {
            uint32_t offset, value; /* from the stack pointer; the low half of a return address */
        } words[SITE_CHECK_LIMIT];
    } checks[SITE_CACHED_SLOTS];
};
_Static_assert(sizeof(struct site_table) <= (size_t)SITE_TABLE_BLOCKS * STREAM_BLOCK_SIZE,
               "it fits");
