/* A thread's totals and trace. wire/mpi.h describes both. */
#pragma once

#include "arch/cycle_counter.h"
#include "runtime/link.h"
#include "runtime/probe.h"
#include "wire/mpi.h"

/* It lies in a block of the pool, so that nothing is left when the thread ends. */
struct record {
    struct mpi_table table;
    struct site_memory {
        uint32_t generation;
        struct mpi_event last_event;
    } sites[STREAM_SLOT_LIMIT];
    struct {
        uint64_t duration; /* inside the calls */
        uint16_t site, function;
    } polls;
    bool counts_cycles;
};
_Static_assert(sizeof(struct record) <= STREAM_BLOCK_SIZE, "it fits");

/* When a call ran, and where. */
struct timing {
    uint64_t begin_stamp, end_stamp;
    unsigned site;
};

extern bool record_traces;
/* A call of this thread has been left out of the trace since its last event. */
extern THREAD_LOCAL bool record_has_gap;

/* For the calling thread; NULL if there is no collector, or no room. */
__attribute__((cold)) struct record *record_open(void);

static inline uint64_t record_stamp(const struct record *record) {
    return __builtin_expect(record->counts_cycles, 1) ? cycle_counter_read()
                                                      : sonde_runtime_stamp();
}

void record_send(const void *record, size_t size);
/* Tells each trouble once. */
__attribute__((cold)) void record_trouble(enum mpi_trouble trouble, unsigned function);

/* False if the collector could not be told: the row is then as it was. */
__attribute__((cold)) bool record_bind(struct record *record, struct mpi_row *row, uint32_t key,
                                       unsigned site);
__attribute__((cold)) struct mpi_row *record_find_row(struct record *record, size_t first_row,
                                                      uint32_t key);

static inline size_t record_home(uint32_t key) {
    return key * UINT32_C(0x9e3779b1) >> 24;
}
_Static_assert(MPI_HASHED_ROWS == 1 << 8, "a hash has so many bits");

static inline void record_add(struct mpi_row *row, uint64_t duration, uint64_t bytes) {
    row->sums.count++;
    row->sums.duration += duration;
    row->sums.bytes += bytes;
}

static inline void record_add_hashed(struct record *record, size_t first_row, uint32_t key,
                                     uint64_t duration, uint64_t bytes) {
    struct mpi_row *row = &record->table.rows[first_row + record_home(key)];
    if (row->key == key || (row = record_find_row(record, first_row, key)))
        record_add(row, duration, bytes);
}

void record_event(struct record *record, const struct timing *timing, const struct mpi_event *event,
                  uint32_t request);

/* Polls that find nothing and follow each other closely are a wait in all but name, and make one
 * event if they last. Other such polls are only in the totals. */
void record_empty_poll(struct record *record, const struct timing *timing, unsigned function);
/* For the next call. If that is the poll which ends the wait, returns when the wait began; else
 * when the call did. */
uint64_t record_end_polls(struct record *record, const struct timing *timing, bool is_poll);
