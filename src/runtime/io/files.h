/* Which file a descriptor stands for. All of this keeps errno, and is safe in a signal handler. */
#pragma once

#include "runtime/waits/next.h"
#include "wire/io.h"

/* In a new process, and in the child of a fork. */
INTERNAL void files_start(void);

/* Its number in wire/io.h, after naming it if need be. `stamp` is now, and is moved on if
 * that takes time. */
INTERNAL uint32_t files_number(int descriptor, uint64_t *stamp);

/* These descriptors may stand for other files from now on. */
INTERNAL void files_forget_range(unsigned first, unsigned last);
static inline void files_forget(int descriptor) {
    if (descriptor >= 0)
        files_forget_range((unsigned)descriptor, (unsigned)descriptor);
}
