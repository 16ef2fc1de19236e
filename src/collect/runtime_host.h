/* The collector's end of the channel to the runtime, and the environment that leads there. */
#pragma once

#include "track/tracker.h"
#include "wire/channel.h"

struct runtime_request {
    uint64_t interval_ns;
    uint32_t cpu_count;
    unsigned sources; /* a set of enum source, which chooses the wrappers */
};

/* A zeroed one has no channel. */
struct runtime_host {
    struct channel *channel;
    struct pool events, stacks, streams;
    bool counts_cycles;
    struct preload_settings preload;
    uint64_t interval_ns; /* the real one: never below the kernel's tick */
    uint64_t unloads_at_gather;
};

/* An error says why the runtime cannot be used, and what would help. */
MUST_USE struct error *runtime_host_init(struct runtime_host *host,
                                         const struct runtime_request *request);
/* Tells the runtime to stop its timers, in any process that lives on. */
void runtime_host_deinit(struct runtime_host *host);

enum preload_verdict runtime_host_judge(const struct runtime_host *host, const char *program);
/* This process's environment, with the runtime. The caller frees the array. */
char **runtime_host_environment(const struct runtime_host *host, enum preload_verdict verdict);

/* Blocks of the streams' pool that the program names. NULL if the pool has no such run. */
void *runtime_host_blocks(const struct runtime_host *host, uint64_t first, uint64_t count);

/* Without perf, after a stack of this moment has led to an unknown address. */
void runtime_host_find_mappings(const struct runtime_host *host, struct tracker *tracker,
                                struct task_id task, uint64_t time_ns);

/* Shared memory that is all zeros, and goes with its last user. NULL, with errno, on failure. */
void *runtime_create_segment(size_t size, int *id);
/* Whether the address space is limited, so that segments must be small. */
bool runtime_is_cramped(void);

/* The library's path, which the caller frees. */
MUST_USE struct error *runtime_find_library(char **path);
