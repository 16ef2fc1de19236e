#include "analysis/footprint.h"

#include "base/map.h"
#include "profile/scan.h"

#define ADDRESS_BITS 48

static int compare_readings(const void *left, const void *right) {
    const struct footprint_reading *first = left, *second = right;
    int order = COMPARE(first->time_ns, second->time_ns);
    return order ? order : COMPARE(first->order, second->order);
}

struct error *footprint_read(const struct profile *profile, footprint_vector *readings) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(profile, SERIES_FOOTPRINT, SCAN_ALL_COLUMNS);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            struct sample row = scan_row(&scan, i);
            struct footprint_reading reading = {
                .time_ns = row.time_ns,
                .bytes = map_pair(row.value_high, row.value),
                .thread = row.thread,
                .process = profile->result->threads.items[row.thread].process,
                .kind = row.count,
                .order = readings->count,
            };
            if (row.count < FOOTPRINT_KIND_COUNT && !(reading.bytes >> ADDRESS_BITS))
                vector_push(readings, reading);
        }
    }
    vector_sort(readings, compare_readings);
    return NULL;
}
