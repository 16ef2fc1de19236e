/* The segment in which a collector hands copies of hot functions to the runtime, and gets back
 * their counts and the addresses that they touched. instrument/plan.h says how the copies work.
 *
 * It has this header, then the tables, then a block for each thread, then chunks of logs. The
 * program can overwrite any of it, so the collector keeps its own copy of the header. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum loops_fate {
    LOOPS_NOT_LOADED,
    LOOPS_HAS_THREADS, /* before Sonde's runtime started */
    LOOPS_USES_GS,
    LOOPS_NO_ROOM,   /* within 2 GB of the module */
    LOOPS_FORBIDDEN, /* to change code in memory */
    LOOPS_INSTALLED,
    LOOPS_FATE_COUNT,
};

struct loops_range {
    uint32_t first, count;
};

/* Addresses are the module's own. */
struct loops_module {
    uint64_t dynamic_address; /* tells most other modules apart at a glance */
    uint64_t end_address;
    struct loops_range code;       /* of its copies, in `bytes` */
    struct loops_range expected;   /* what the module must hold to be the right one */
    struct loops_range references; /* from the copies to the module */
    struct loops_range patches;    /* from the module to the copies */
    _Atomic uint32_t fate;         /* enum loops_fate: the best that any process had */
};

struct loops_expected {
    uint64_t address;
    struct loops_range bytes;
};

/* At `offset` in the code, 32 bits are to hold the distance from the code's start to `address`. */
struct loops_reference {
    uint64_t address;
    uint32_t offset;
};

/* A jump of 5 bytes to an offset in the code, or one of 2 bytes by a signed distance. */
struct loops_patch {
    uint64_t address;
    uint32_t target;
    bool is_short;
};

/* A run of instructions with one counter. Watches count from 1. */
struct loops_stretch {
    uint32_t function;
    uint32_t watch; /* the innermost around it, or 0 */
};

/* A machine loop whose addresses are logged. */
struct loops_watch {
    uint32_t function;
    uint32_t parent; /* which has a lower number; or 0 */
    _Atomic uint32_t chunks_taken;
};

/* Whether a stretch, at this stack pointer, lies outside an entry of a watch. Code of another
 * function is a callee's while it is deeper on the stack; else an exception or a long jump has left
 * the loop. */
static inline bool loops_has_left(const struct loops_watch *watches, uint32_t watch,
                                  uint64_t entry_pointer, const struct loops_stretch *place,
                                  uint64_t stack_pointer) {
    if (place->function != watches[watch].function)
        return stack_pointer >= entry_pointer;
    uint32_t around = place->watch;
    while (around > watch)
        around = watches[around].parent;
    return around != watch;
}

/* The code starts with the addresses of these hooks. Each takes a value in rcx and returns one
 * there, and changes nothing else. */
enum loops_hook {
    LOOPS_HOOK_ADOPT,  /* gives the thread its own block. Takes the address of the code's epoch */
    LOOPS_HOOK_BEGIN,  /* takes a watch that is being entered; true if a burst begins */
    LOOPS_HOOK_STEP,   /* takes a stretch that is about to run; true if the burst goes on */
    LOOPS_HOOK_ACCESS, /* takes an address */
    LOOPS_HOOK_COUNT,
};

/* So far before the code lies a word that tells processes apart, and that a fork clears. */
#define LOOPS_EPOCH_DISTANCE 4096

/* A thread's gs points to its block. A new thread starts with its parent's, and so the copies
 * compare `owner` at each way in. */
struct loops_thread {
    uint64_t owner; /* the thread pointer plus the epoch */
    uint64_t chunk; /* the one that its burst is filling, counted from 1; or 0 */
    uint64_t first_chunk;
    uint64_t index;   /* among the blocks */
    uint64_t words[]; /* a pair for each watch, then a pair for each stretch */
};

/* Of a watch: the entries to let pass before the next burst; and how many those were last. */
static inline uint32_t loops_countdown_word(uint32_t watch) {
    return 2 * watch;
}
/* Of a stretch: its runs; and how often its last branch was not taken. */
static inline uint32_t loops_counter_word(uint32_t watch_count, uint32_t stretch) {
    return 2 * (watch_count + stretch);
}

#define LOOPS_CHUNK_WORDS 509
#define LOOPS_STEP_BIT (UINT64_C(1) << 63)
/* Above its stretch, a step tells how far the stack has grown since the burst began. */
#define LOOPS_DEPTH_SHIFT 32
#define LOOPS_DEPTH_MASK UINT64_C(0x7fffffff)

/* A burst is a list of chunks. A word is a stretch with LOOPS_STEP_BIT, or the address of the
 * stretch's next plain access. */
struct loops_chunk {
    uint32_t used, next;
    /* Only in a burst's first: */
    uint32_t watch;
    uint16_t chunk_count;
    uint8_t is_whole; /* it lasted until the loop was left */
    uint64_t stack_pointer;
    uint64_t words[LOOPS_CHUNK_WORDS];
};

struct loops_header {
    uint32_t module_count, stretch_count;
    uint32_t watch_count; /* with number 0 */
    uint32_t thread_limit, chunk_limit;
    uint32_t burst_chunk_limit;
    uint64_t size, thread_size;
    /* Offsets in the segment: */
    uint64_t modules, expected, references, patches, stretches, watches, bytes, threads, chunks;

    _Atomic uint32_t threads_taken; /* past the limit, threads share blocks and may lose counts */
    _Atomic uint32_t chunks_taken, processes;
};

#define LOOPS_TABLE(header, segment, name, type) ((type *)((uint8_t *)(segment) + (header)->name))

static inline struct loops_thread *loops_thread_at(const struct loops_header *header, void *segment,
                                                   uint32_t index) {
    return (void *)((uint8_t *)segment + header->threads + index * header->thread_size);
}
