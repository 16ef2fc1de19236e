/* What the runtime, inside the program, shares with its collector.
 *
 * It is one System V segment, named in the environment. That needs no descriptor, which a daemon
 * might close, and no room in /dev/shm; and the kernel frees it with its last user, however they
 * end. The program can overwrite any of it, so the collector checks what it reads. */
#pragma once

#include "arch/abi.h"
#include "wire/heap.h"
#include "wire/pool.h"
#include "wire/preload.h"

#define CHANNEL_VERSION 1

enum channel_state {
    CHANNEL_RECORDING,
    CHANNEL_PAUSED,
    CHANNEL_CLOSED, /* for good: the runtime stops its timers */
};

/* The user's last order to pause or resume: its number, above these bits. */
#define CHANNEL_ORDER_PAUSED 1U
#define CHANNEL_ORDER_HELD 2U /* the program cannot resume */
#define CHANNEL_ORDER_STEP 4U

struct channel {
    /* Also in the environment: in another IPC namespace, the id is someone else's. */
    uint64_t token;
    uint32_t version;
    uint32_t stack_word_count;
    uint64_t pid_namespace;
    uint32_t only_pid;  /* if set, other processes stay out */
    bool ticks;         /* else the runtime is there for annotations alone */
    bool counts_cycles; /* streams are stamped by the cycle counter, and not in nanoseconds */
    bool traces_mpi;
    struct heap_settings heap;
    uint32_t collector_pid;
    int32_t stream_segment;
    uint32_t stream_word_count;
    int32_t loops_segment; /* wire/loops.h; only with the library of loops */
    /* Perf has the user time on a stack of at most this size, in a thread of at least this age. */
    uint32_t perf_copy_size;
    uint64_t perf_age_ns;
    bool reports_mappings; /* there is no perf to do it */
    uint64_t interval_ns;  /* 0 for every tick of the kernel */
    struct preload_settings preload;

    _Atomic uint32_t state; /* enum channel_state */
    _Atomic uint32_t pause_order;
    _Atomic bool wants_waking; /* by the program's next resume, as the samplers are stopped */
    _Atomic uint64_t lost_ticks, lost_events, lost_annotations;
    _Atomic uint64_t lost_calls, unpatched_functions;
    _Atomic uint64_t unloads; /* grows before each dlclose */
    struct pool_state events, stacks;
};

#define CHANNEL_EVENT_UNIT 64
#define CHANNEL_STACK_UNIT 65536
#define CHANNEL_EVENTS_OFFSET 65536
#define CHANNEL_STACKS_OFFSET                                                                      \
    (CHANNEL_EVENTS_OFFSET + POOL_WORD_LIMIT * POOL_WORD_UNITS * CHANNEL_EVENT_UNIT)
_Static_assert(sizeof(struct channel) <= CHANNEL_EVENTS_OFFSET, "the pools follow the header");

static inline size_t channel_size(uint32_t stack_word_count) {
    return CHANNEL_STACKS_OFFSET + (size_t)stack_word_count * POOL_WORD_UNITS * CHANNEL_STACK_UNIT;
}

static inline struct pool channel_events(struct channel *channel) {
    return (struct pool){&channel->events, (uint8_t *)channel + CHANNEL_EVENTS_OFFSET,
                         CHANNEL_EVENT_UNIT, POOL_WORD_LIMIT};
}

static inline struct pool channel_stacks(struct channel *channel) {
    return (struct pool){&channel->stacks, (uint8_t *)channel + CHANNEL_STACKS_OFFSET,
                         CHANNEL_STACK_UNIT, channel->stack_word_count};
}

enum wire_kind {
    WIRE_IMAGE = 1,  /* wire_thread: the runtime was loaded into a new program */
    WIRE_THREAD,     /* wire_thread: a new thread, or the child of a fork */
    WIRE_THREAD_END, /* wire_thread */
    WIRE_NO_TICKS,   /* wire_thread: it could not get a timer */
    WIRE_MAPPING,
    WIRE_UNLOAD, /* a bare header: any mapping that is not `initial` may be gone */
    WIRE_TICK,
    WIRE_EXIT_TIME,
    WIRE_STREAM,
};

struct wire_header {
    uint64_t time_ns; /* CLOCK_MONOTONIC outside any time namespace */
    uint32_t pid, tid;
    uint16_t kind;
    uint16_t units;
};

#define WIRE_NAME_SIZE 16

struct wire_thread {
    struct wire_header header;
    uint32_t parent_pid, parent_tid;
    char name[WIRE_NAME_SIZE];
};

struct wire_mapping {
    struct wire_header header;
    uint64_t begin_address, end_address, file_offset, inode;
    uint8_t initial; /* not a bool, which the program could give an invalid value */
    uint8_t build_id_size, build_id[32];
    char path[];
};

struct wire_tick {
    struct wire_header header;
    uint32_t user_ns, system_ns; /* what it stands for */
    uint32_t cpu;
    char name[WIRE_NAME_SIZE];
    uint64_t registers[ABI_REGISTER_LIMIT];
    struct {
        uint64_t address, size;
    } copies[2];
    uint8_t bytes[]; /* one copy after the other */
};

/* Kernel time in the exits of a process's threads. */
struct wire_exit_time {
    struct wire_header header;
    uint64_t system_ns;
};

/* A thread's first annotation. wire/stream.h describes the blocks. */
struct wire_stream {
    struct wire_header header;
    uint32_t first_block, names_block;
};
