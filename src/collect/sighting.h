/* Looks at a blocked thread from outside, without stopping or waking it. The kernel tells its
 * system call, stack pointer and program counter, and its stack stands still while it stays
 * blocked. */
#pragma once

#include "base/buffer.h"
#include "collect/attribution.h"
#include "wire/waits.h"

enum sighting_outcome {
    SIGHTING_MADE,
    SIGHTING_MISSED, /* it is running, or gone */
    SIGHTING_DENIED,
};

struct sighting {
    enum wait_kind kind; /* WAIT_KIND_COUNT if it is none of them */
    uint64_t object;     /* as in wire/waits.h */
    bool is_whole; /* its stack reaches the root, which one that moved meanwhile hardly does */
};

/* Leaves the stack in `attribution->frames`. It holds only if the thread did not run during the
 * call, which the caller has to find out. */
enum sighting_outcome sighting_make(struct attribution *attribution, const struct thread *thread,
                                    struct buffer *scratch, struct sighting *sighting);
