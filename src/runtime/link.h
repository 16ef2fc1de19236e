/* The runtime's end of the channel. Everything but link_open is safe in a signal handler.
 *
 * Code in this folder runs inside the program. It copies, and leaves the thinking to the collector:
 * it does not unwind, allocate from the heap, wait or exit, and it keeps errno. */
#pragma once

#include "arch/system.h"
#include "wire/channel.h"

#include <time.h>

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

struct link {
    struct channel *channel; /* NULL if this process is not being profiled */
    struct pool events, stacks;
    int64_t namespace_offset_ns;
};
extern struct link link_to_collector;

/* Finds the collector that the environment names. False if there is none, or it has ended. */
bool link_open(char *const *environment);
/* Whether this process still has a collector. A forked child may not: it asks again. */
bool link_takes_annotations(void);
/* And whether that collector wants ticks. */
bool link_is_open(void);
void link_check_after_fork(void);

uint64_t link_read_clock_ns(clockid_t clock);
uint64_t link_now_ns(void);

/* A record of `size` bytes with its header filled in, or NULL if there is no room. */
void *link_take(const struct pool *pool, enum wire_kind kind, size_t size);
