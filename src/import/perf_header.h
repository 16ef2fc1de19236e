/* What a perf.data says about its run: the events, the machine, and the files' build ids. A file
 * has this in sections around its records; what perf wrote to a pipe has it in records. */
#pragma once

#include "base/cursor.h"
#include "import/import.h"

#include <linux/perf_event.h>

#define PERF_EVENT_LIMIT 4096

struct perf_event {
    uint32_t type;
    uint64_t config;
    uint64_t period; /* or with `is_frequency`, samples a second */
    uint64_t sample_type, read_format, branch_sample_type, user_register_mask;
    bool is_frequency, has_trailers;
    const char *name;
};

/* Set `file`, and zero the rest. */
struct perf_header {
    const struct import_file *file;
    size_t records_begin, records_end;
    VECTOR(struct perf_event) events;
    struct map events_by_id; /* to an index plus one */
    /* NULL or 0 where the file does not say: */
    const char *host, *kernel, *architecture, *cpu_model, *command;
    uint32_t cpu_count;
    struct interner paths;
    VECTOR(struct span) build_ids; /* by path, less one */
    struct arena arena;
};

void perf_header_deinit(struct perf_header *header);

bool perf_header_recognizes(struct span content);
MUST_USE struct error *perf_header_read(struct perf_header *header);
/* Takes in a record of one of perf's own types, or ignores it. False if it is malformed. */
MUST_USE bool perf_header_take(struct perf_header *header, struct span record);

/* Empty if the file lists none. */
struct span perf_header_build_id(const struct perf_header *header, const char *path);
