/* What the libraries of wrappers call to record. All of it keeps errno, never blocks, is safe in a
 * signal handler, and does nothing without a collector. */
#pragma once

#include "wire/call_site.h"
#include "wire/heap.h"

/* Of the wrapper in which it is written. */
#define PROBE_CALLER __builtin_return_address(0)

/* The slot that stands for the calling thread's stack, from `return_address` outward; or SITE_NONE.
 * Use it in the thread's next event. It mostly takes a few nanoseconds, and sometimes microseconds:
 * do not call it with one of the program's locks held, where that can be helped. */
unsigned sonde_runtime_site(const void *return_address);
/* Likewise, for a call that matters by itself: it may still copy when frequent calls may not. */
unsigned sonde_runtime_weighty_site(const void *return_address);

/* Appends an event that happens now. Unless it is lost, that leaves room for the next short one, so
 * the end of a wait is a stamp and two stores. False if it is lost. */
bool sonde_runtime_event(enum stream_kind kind, unsigned site, uint64_t first, uint64_t second);

/* For an event that is to be appended later, but before any other of this thread. */
uint64_t sonde_runtime_stamp(void);
bool sonde_runtime_event_at(uint64_t stamp, enum stream_kind kind, unsigned site, uint64_t first,
                            uint64_t second);

/* A block of STREAM_BLOCK_SIZE with old content, for a table that the collector reads; or NULL. The
 * event `kind` tells the collector, which frees it after the thread. A forked child must forget it.
 */
void *sonde_runtime_share(enum stream_kind kind);
/* Likewise, but all zeros. */
void *sonde_runtime_share_zeroed(enum stream_kind kind);
/* Likewise, up to POOL_WORD_UNITS blocks in a row. The event's second operand is their number. */
void *sonde_runtime_share_many(enum stream_kind kind, size_t count);

/* As sonde_runtime_site. A slot stands for the same stack for as long as it has this generation. */
struct probe_site {
    uint32_t slot, generation;
};
struct probe_site sonde_runtime_lasting_site(const void *return_address);

/* Appends a STREAM_MPI_RECORD. `size` is a multiple of 8. False if it is lost. */
bool sonde_runtime_record(uint64_t stamp, unsigned site, const void *record, size_t size);

/* By the user or by this process. Sums must leave a pause out; the collector cuts events itself. */
bool sonde_runtime_is_paused(void);
/* For those that cannot afford to ask each time: the answer holds until `changes` grows, or the
 * `pause_order` of the returned channel changes. That is NULL without a collector. */
struct channel *sonde_runtime_watch_pauses(_Atomic uint64_t *changes);
bool sonde_runtime_traces_mpi(void);
/* Zeros without a collector. */
struct heap_settings sonde_runtime_heap_settings(void);
/* Whether a stamp is a reading of the cycle counter. */
bool sonde_runtime_counts_cycles(void);
