/* The memory of the selected processes in time: each bin has the most that they held together. */
#include "analysis/footprint.h"
#include "view/query.h"

#define USUAL_BINS 400
#define BIN_LIMIT 2000

/* A process holds what it last read until its next reading, and nothing after its last of any kind.
 * Returns false if there is no reading of this kind. */
static bool fill_bins(const footprint_vector *readings, size_t process_count,
                      enum footprint_kind kind, double bin_ns, u64_vector *bins) {
    AUTO_FREE uint64_t *held = memory_allocate(process_count, sizeof *held);
    AUTO_FREE size_t *lasts = memory_allocate(process_count, sizeof *lasts);
    for (size_t i = 0; i < readings->count; i++)
        lasts[readings->items[i].process] = i;
    uint64_t sum = 0;
    bool found = false;
    for (size_t bin = 0, next = 0; bin < bins->count; bin++) {
        bins->items[bin] = sum;
        for (; next < readings->count; next++) {
            const struct footprint_reading *reading = &readings->items[next];
            if (bin + 1 < bins->count && (double)reading->time_ns >= (double)(bin + 1) * bin_ns)
                break;
            if (reading->kind == kind) {
                found = true;
                sum += reading->bytes - held[reading->process];
                held[reading->process] = reading->bytes;
                bins->items[bin] = MAX(bins->items[bin], sum);
            }
            if (lasts[reading->process] == next)
                sum -= held[reading->process];
        }
    }
    return found;
}

struct error *footprint_view(struct query *query, struct buffer *json) {
    static const char *const names[FOOTPRINT_KIND_COUNT] = {[FOOTPRINT_HEAP] = "heap",
                                                            [FOOTPRINT_RESIDENT] = "resident",
                                                            [FOOTPRINT_VIRTUAL] = "virtual"};
    size_t count = USUAL_BINS;
    TRY(query_count(query, "bins", 1, BIN_LIMIT, &count));
    query->selection.from_ns = query->selection.to_ns = 0;
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, query->result, &query->selection));
    CLEANUP(vector_deinit) footprint_vector readings = {0};
    TRY(footprint_read(&profile, &readings));
    uint64_t elapsed_ns = result_number(query->result, FACT_ELAPSED_NS);
    CLEANUP(vector_deinit) u64_vector bins = {0};
    vector_resize(&bins, count);
    json_open(json, NULL, '{');
    json_put_seconds(json, "elapsed_s", elapsed_ns);
    for (enum footprint_kind kind = 0; kind < FOOTPRINT_KIND_COUNT; kind++) {
        if (!fill_bins(&readings, query->result->processes.count, kind,
                       (double)elapsed_ns / (double)count, &bins))
            continue;
        json_open(json, names[kind], '[');
        VECTOR_FOR_EACH (bytes, &bins)
            json_put_integer(json, NULL, (int64_t)*bytes);
        json_close(json, ']');
    }
    json_close(json, '}');
    return NULL;
}
