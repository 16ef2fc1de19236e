#include "analysis/job_concurrency.h"

#include "profile/scan.h"

#define SLICE_LIMIT 16384

static void add_row(job_slice_vector *slices, uint64_t width_ns, const struct sample *row) {
    uint64_t end_ns = row->time_ns + row->weight_ns;
    for (uint64_t at_ns = row->time_ns; at_ns < end_ns && at_ns / width_ns < slices->count;) {
        struct job_slice *slice = &slices->items[at_ns / width_ns];
        uint64_t length_ns = MIN(end_ns - at_ns, width_ns - at_ns % width_ns);
        slice->recorded_ns = MIN(slice->recorded_ns + length_ns, width_ns);
        slice->working_ns += length_ns * MIN(row->value, CPU_UNKNOWN);
        slice->ready_ns += length_ns * row->count;
        at_ns += length_ns;
    }
}

struct error *job_concurrency_read(const struct profile *profile, job_slice_vector *slices) {
    uint64_t width_ns = result_number(profile->result, FACT_ELAPSED_NS) / (SLICE_LIMIT - 1) + 1;
    vector_resize(slices, SLICE_LIMIT);
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(profile, SERIES_CONCURRENCY,
                                         SCAN_COLUMN(SAMPLE_TIME) | SCAN_COLUMN(SAMPLE_VALUE) |
                                             SCAN_COLUMN(SAMPLE_COUNT));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            struct sample row = scan_row(&scan, i);
            add_row(slices, width_ns, &row);
        }
    }
    return NULL;
}
