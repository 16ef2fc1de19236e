/* The journal of a run, and the run's clock. Times in track/ and collect/ are those of
 * CLOCK_MONOTONIC outside any time namespace, as perf stamps them. */
#pragma once

#include "base/interner.h"
#include "store/journal_writer.h"

struct recorder {
    struct journal_writer *journal;
    int64_t namespace_offset_ns; /* what this process's own clock is ahead */
    uint64_t origin_ns;          /* the launch or attach; all before it is time 0 */
    uint64_t lost_samples;
    bool paused; /* nothing is to be stored */
    bool held;   /* paused by the user, which the program cannot undo */
    uint64_t pause_count, paused_at_ns, earlier_paused_ns; /* these two as elapsed time */
    struct journal_totals flushed;
    uint64_t started_unix_ns; /* 0 after an attach */
    bool write_failed;
    struct interner notes;
    uint32_t object_count;
    /* Optional: is told before a pause begins or ends. */
    void (*on_pause)(void *listener, bool paused, uint64_t time_ns);
    void *listener;
};

MUST_USE struct error *recorder_init(struct recorder *recorder, const char *directory,
                                     uint32_t part);
void recorder_deinit(struct recorder *recorder);

uint64_t recorder_now_ns(const struct recorder *recorder);

/* A time as the journal stores it. */
static inline uint64_t recorder_elapsed_ns(const struct recorder *recorder, uint64_t time_ns) {
    return time_ns > recorder->origin_ns ? time_ns - recorder->origin_ns : 0;
}

void recorder_set_paused(struct recorder *recorder, bool paused, uint64_t time_ns);
/* The sum of the pauses up to this elapsed time. */
uint64_t recorder_paused_ns(const struct recorder *recorder, uint64_t elapsed_ns);

/* Gives the object its id, and returns that. */
uint32_t recorder_add_object(struct recorder *recorder, struct journal_object object);
/* Writes a row whose time is one of collect/, as several if it is too long for one. */
void recorder_add_span(struct recorder *recorder, enum series series, struct sample row,
                       uint64_t duration_ns);

/* Writes the sums of calls, as several rows if they are too large for one. Here the row's time is
 * an elapsed one. */
void recorder_add_calls(struct recorder *recorder, enum series series, struct sample row,
                        uint64_t count, uint64_t duration_ns, uint64_t bytes);

/* Adds a sentence to the summary, once. */
void recorder_note(struct recorder *recorder, const char *format, ...) PRINTF_LIKE(2, 3);

/* A failure is told to the user once, and never ends the run. */
void recorder_flush(struct recorder *recorder, const struct journal_totals *totals);
/* Writes a chunk in the middle of a drain, with the CPU totals of the last one. */
void recorder_make_room(struct recorder *recorder, uint64_t time_ns);
