#include "analysis/concurrency.h"

#include "analysis/span_scan.h"

static void add_span(struct concurrency *concurrency, uint32_t working, uint32_t ready,
                     uint64_t duration_ns) {
    uint32_t threads = working + ready;
    if (working >= concurrency->histogram_ns.count)
        vector_resize(&concurrency->histogram_ns, (size_t)working + 1);
    concurrency->histogram_ns.items[working] += duration_ns;
    concurrency->elapsed_ns += duration_ns;
    concurrency->idle_ns += threads == 0 ? duration_ns : 0;
    concurrency->serial_ns += threads == 1 ? duration_ns : 0;
    concurrency->oversubscribed_ns += threads > concurrency->cpu_count ? duration_ns : 0;
    concurrency->most_threads = MAX(concurrency->most_threads, threads);
}

static struct error *read_histogram(struct concurrency *concurrency,
                                    const struct profile *profile) {
    CLEANUP(span_scan_end) struct span_scan spans;
    span_scan_begin(&spans, profile, SERIES_CONCURRENCY,
                    SCAN_COLUMN(SAMPLE_VALUE) | SCAN_COLUMN(SAMPLE_COUNT));
    uint32_t *const *columns = spans.scan.columns;
    while (!scan_is_done(&spans.scan)) {
        TRY(scan_next(&spans.scan));
        for (size_t i = 0; i < spans.scan.count; i++) {
            struct time_span span = span_scan_get(&spans, i);
            if (span.end_ns > span.begin_ns)
                add_span(concurrency, MIN(columns[SAMPLE_VALUE][i], CPU_UNKNOWN),
                         columns[SAMPLE_COUNT][i], span.end_ns - span.begin_ns);
        }
    }
    return NULL;
}

static struct error *read_states(struct concurrency *concurrency, const struct profile *profile) {
    CLEANUP(span_scan_end) struct span_scan spans;
    span_scan_begin(&spans, profile, SERIES_STATES,
                    SCAN_COLUMN(SAMPLE_THREAD) | SCAN_COLUMN(SAMPLE_VALUE));
    while (!scan_is_done(&spans.scan)) {
        TRY(scan_next(&spans.scan));
        for (size_t i = 0; i < spans.scan.count; i++) {
            struct time_span span = span_scan_get(&spans, i);
            uint32_t state = spans.scan.columns[SAMPLE_VALUE][i];
            if (state < STATE_COUNT)
                concurrency->state_ns[state] += span.end_ns - span.begin_ns;
        }
    }
    return NULL;
}

struct error *concurrency_init(struct concurrency *concurrency, const struct profile *profile) {
    const struct result *result = profile->result;
    *concurrency = (struct concurrency){.recorded = sample_block_has_series(result, SERIES_STATES)};
    if (!concurrency->recorded)
        return NULL;
    uint64_t cpu_count = result_number(result, FACT_CPU_COUNT);
    concurrency->cpu_count = (uint32_t)MIN(MAX(cpu_count, 1), CPU_UNKNOWN);
    concurrency->estimated = result_number(result, FACT_STATES_ESTIMATED);
    vector_resize(&concurrency->histogram_ns, (size_t)concurrency->cpu_count + 1);
    TRY(read_histogram(concurrency, profile));
    for (size_t working = 1; concurrency->elapsed_ns && working < concurrency->histogram_ns.count;
         working++)
        concurrency->average += (double)working * (double)concurrency->histogram_ns.items[working] /
                                (double)concurrency->elapsed_ns;
    concurrency->utilization = concurrency->average / concurrency->cpu_count;
    return read_states(concurrency, profile);
}

void concurrency_deinit(struct concurrency *concurrency) {
    vector_deinit(&concurrency->histogram_ns);
}
