/* Appends to a journal. Records gather in memory until a flush writes them as one chunk. */
#pragma once

#include "base/error.h"
#include "store/journal.h"
#include "store/trace.h"

struct journal_writer;

MUST_USE struct error *journal_writer_create(const char *directory, struct journal_writer **writer);
/* For one of a job's collectors. */
MUST_USE struct error *journal_writer_create_part(const char *directory, uint32_t part,
                                                  struct journal_writer **writer);
/* Does not flush. Accepts NULL. */
void journal_writer_destroy(struct journal_writer *writer);

void journal_write_fact(struct journal_writer *writer, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* A sentence for the summary, about something that the run could not see or do. */
void journal_write_note(struct journal_writer *writer, const char *text);
void journal_write_mark(struct journal_writer *writer, const struct journal_mark *mark);
/* The module reaches the file only once a stack uses it. */
void journal_write_module(struct journal_writer *writer, const struct journal_module *module);
void journal_write_thread(struct journal_writer *writer, const struct journal_thread *thread);
/* `frames` run from the leaf to the root, and there is at least one. `sample.stack` is ignored. */
void journal_write_sample(struct journal_writer *writer, struct sample sample,
                          const frame_code *frames, size_t frame_count);

/* Gives the id of a stack for journal_write_row, which holds until the next flush; 0 for no frames.
 */
uint32_t journal_write_stack(struct journal_writer *writer, uint32_t thread,
                             const frame_code *frames, size_t frame_count);
void journal_write_row(struct journal_writer *writer, enum series series, const struct sample *row);
/* The object reaches the file only once a row uses it. */
void journal_write_object(struct journal_writer *writer, const struct journal_object *object);

void journal_write_rank(struct journal_writer *writer, const struct journal_rank *rank);
/* Its stack is from journal_write_stack. Returns true when a flush cannot wait. */
bool journal_write_trace(struct journal_writer *writer, uint32_t thread,
                         const struct trace_event *event);
/* Likewise for one or more. */
bool journal_write_traces(struct journal_writer *writer, uint32_t thread,
                          const struct trace_event *events, size_t count);
/* Grows with each flush, and so tells how long the id of a stack holds. */
uint64_t journal_writer_flush_count(const struct journal_writer *writer);

/* The task reaches the file only once a sample or run uses it. */
void journal_write_task(struct journal_writer *writer, const struct journal_task *task);
/* Returns true when so many have gathered that a flush cannot wait. */
bool journal_write_run(struct journal_writer *writer, const struct task_run *run);
void journal_write_code(struct journal_writer *writer, const struct journal_code *code);
void journal_write_counter(struct journal_writer *writer, const struct journal_counter *counter);

/* True when so much has gathered that the caller should flush ahead of its schedule. */
bool journal_writer_is_full(const struct journal_writer *writer);
/* After a failure the file is still valid up to the last chunk, and the records are dropped. */
MUST_USE struct error *journal_flush(struct journal_writer *writer,
                                     const struct journal_totals *totals);
uint64_t journal_writer_size(const struct journal_writer *writer);
