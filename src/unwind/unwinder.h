/* Turns a snapshot into frames. It never guesses: a caller is found by unwind data or by following
 * the code, and must stand right after a call instruction. */
#pragma once

#include "unwind/rule_cache.h"

#define UNWIND_FRAME_LIMIT 200000

enum unwind_end {
    UNWIND_COMPLETE,
    UNWIND_OUT_OF_COPY, /* more of the stack would have helped */
    UNWIND_UNMAPPED,    /* it led to an address in no known mapping */
    UNWIND_LOST,
};

/* Appends at least one frame, leaf first. It uses up the snapshot's registers, and leaves in its
 * memory how far the stack was read. */
enum unwind_end unwind(struct rule_cache *cache, const struct address_space *space,
                       struct snapshot *snapshot, u64_vector *frames);
