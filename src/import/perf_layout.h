/* The fields of the kernel's records in a perf.data, which its events' attributes lay out. */
#pragma once

#include "import/perf_header.h"
#include "track/tracker.h"
#include "unwind/snapshot.h"

struct perf_record {
    struct span bytes; /* with the header */
    uint64_t time_ns;  /* 0 if it has none */
    uint64_t offset;   /* in the file: its own, or that of the compressed record that held it */
    uint32_t event;    /* an index */
};

static inline struct perf_event_header perf_record_header(struct span bytes) {
    struct perf_event_header header;
    memcpy(&header, bytes.bytes, sizeof header);
    return header;
}

/* Sets a record's event and time from its bytes. Returns NULL, or what is wrong. */
const char *perf_layout_identify(const struct perf_header *header, struct perf_record *record);

struct recorded_sample {
    uint64_t address, period;
    struct task_id task;
    uint32_t cpu;
    struct span chain; /* 8 bytes each, leaf first, with markers of context */
    /* Without an `abi` unless registers and stack were both recorded. */
    struct snapshot snapshot;
};

/* False if the record is too short. */
MUST_USE bool perf_layout_read_sample(const struct perf_event *event, struct span record,
                                      struct recorded_sample *sample);
