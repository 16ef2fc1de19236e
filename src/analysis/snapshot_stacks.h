/* What a thread is doing at a stack, judged by the names of its frames. */
#pragma once

#include "store/result.h"

enum snapshot_use {
    USE_WORK,
    USE_ALLOCATOR,
    USE_KERNEL,
    USE_IO,
    USE_LOCK,
    USE_OPENMP, /* in the runtime: at barriers, or idle */
    USE_MPI,
    USE_OTHER_WAIT,
    USE_COUNT,
};

struct snapshot_use_name {
    const char *name, *title;
};
extern const struct snapshot_use_name snapshot_use_names[USE_COUNT];

struct snapshot_stack {
    uint8_t use;        /* enum snapshot_use, for a thread that runs */
    bool is_incomplete; /* its outer frames are unknown */
    bool has_own_code;
    bool within_openmp; /* it has a frame of the runtime */
    bool is_worker;     /* the runtime started the thread */
    bool is_streaming;  /* its I/O is reading or writing, which may be on a pipe or a terminal */
};

/* By stack. The caller frees it. */
NEVER_NULL struct snapshot_stack *snapshot_stacks_judge(const struct result *result);

/* The use of a thread that sleeps there. */
enum snapshot_use snapshot_stack_sleep(const struct snapshot_stack *stack, bool on_file);
