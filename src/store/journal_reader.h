/* Reads a journal chunk by chunk, also while it is being written. Damage is skipped and counted.
 *
 * The reader hides checkpoints: it hands out every module, task, object, location and stack once,
 * before its first use, and numbers each kind 1, 2, 3, ... in that order. Threads are numbered so
 * too, and are handed out again when they change. Every id that it hands out is valid, even in a
 * damaged file.
 */
#pragma once

#include "base/error.h"
#include "store/journal.h"
#include "store/journal_parts.h"
#include "store/trace.h"

/* Any callback may be NULL. What a callback is given is valid only during the call. */
struct journal_visitor {
    void *context;
    /* A later fact replaces an earlier one of the same key. */
    void (*fact)(void *context, const char *key, const char *value);
    void (*note)(void *context, const char *text);
    void (*module)(void *context, const struct journal_module *module);
    void (*thread)(void *context, const struct journal_thread *thread);
    void (*location)(void *context, uint32_t id, frame_code frame);
    /* `parent` is the stack of the caller, or 0 at a root. */
    void (*stack)(void *context, uint32_t id, uint32_t parent, uint32_t location);
    /* Nearly, but not strictly, in order of time. */
    void (*samples)(void *context, const struct sample *samples, size_t count);
    /* Follows the samples that it covers. */
    void (*totals)(void *context, const struct journal_totals *totals);
    void (*mark)(void *context, const struct journal_mark *mark);
    void (*task)(void *context, const struct journal_task *task);
    void (*runs)(void *context, const struct task_run *runs, size_t count);
    void (*code)(void *context, const struct journal_code *code);
    void (*counter)(void *context, const struct journal_counter *counter);
    void (*object)(void *context, const struct journal_object *object);
    /* Of any series but SERIES_SAMPLES. Their thread and stack may be 0. */
    void (*rows)(void *context, enum series series, const struct sample *rows, size_t count);
    void (*rank)(void *context, const struct journal_rank *rank);
    void (*trace)(void *context, uint32_t thread, const struct trace_event *event);
};

struct journal_status {
    uint64_t size, offset; /* of the file, and how far it has been read */
    uint64_t damaged_bytes;
    uint64_t first_damage_offset;
    bool being_written; /* its collector is alive */
};

struct journal_reader;

/* It reads the first part. */
MUST_USE struct error *journal_reader_create(const char *directory,
                                             const struct journal_visitor *visitor,
                                             struct journal_reader **reader);
/* Accepts NULL. */
void journal_reader_destroy(struct journal_reader *reader);

/* Goes on with a part, which must outlive the reading, and gives its times by the part's clock map.
 * The numbering goes on too, and a module or task that an earlier part had keeps its id. After an
 * error there is nothing to read. */
MUST_USE struct error *journal_reader_begin_part(struct journal_reader *reader,
                                                 const char *directory,
                                                 const struct journal_part *part);

/* Visits the next whole chunk, or returns false if there is none yet. Bytes left over then
 * (`offset` < `size`) are a chunk that is being written, or a torn tail. */
bool journal_read_chunk(struct journal_reader *reader);
struct journal_status journal_reader_status(const struct journal_reader *reader);
/* In a journal without damage, this changes none of the ids. */
void journal_reader_skip_trace(struct journal_reader *reader, bool skips);
