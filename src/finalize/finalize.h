/* Turns a journal into a result that stands alone: names, lines, inlined frames, and the code and
 * source of what was hot. */
#pragma once

#include "store/result.h"

#include <stdatomic.h>

struct finalize_options {
    string_vector search_directories;        /* for binaries, debug files and records */
    string_vector source_search_directories; /* for source */
    bool omits_source;                       /* read no source file */
    bool takes_shares; /* that other ranks prepare, as finalize/trace_share.h describes */
};

struct finalizer;

/* The options must outlive the finalizer. It may move between threads, one at a time. */
MUST_USE struct error *finalizer_create(const char *directory,
                                        const struct finalize_options *options,
                                        struct finalizer **finalizer);
/* Accepts NULL. */
void finalizer_destroy(struct finalizer *finalizer);

/* Works ahead on a journal that is still growing, so that little is left when the program ends.
 * Prints nothing, and returns soon after `*stop` is set. */
void finalizer_advance(struct finalizer *finalizer, const atomic_bool *stop);

/* Reads the rest and hands over a sealed result, which the caller saves if it wants to. What is
 * damaged or missing becomes a note in the result, not an error. */
MUST_USE struct error *finalizer_finish(struct finalizer *finalizer, struct result **result);

/* After the finish: false if a part was still being written, or has appeared since. Such a result
 * must not be saved. */
bool finalizer_saw_all(const struct finalizer *finalizer);
size_t finalizer_part_count(const struct finalizer *finalizer);
size_t finalizer_share_count(const struct finalizer *finalizer);

/* In place of the finish: encodes the traces of one worker's parts, for worker 0 to take. What
 * fails here is left for that one to do. */
void finalizer_prepare_shares(struct finalizer *finalizer, uint32_t worker, uint32_t worker_count);

/* Opens a result for reading. If result.db is missing or damaged, it is made from the journal, and
 * saved unless the collector is still at work or the directory is read-only. */
MUST_USE struct error *finalize_open(const char *directory, const struct finalize_options *options,
                                     struct result **result);

/* True if the file's text was left out only to keep the result small. */
bool finalize_skipped_source(const struct result_file *file);
/* True if the note only says how a healthy result could tell more. */
bool finalize_note_is_hint(const struct result_note *note);
