#include "analysis/concurrency.h"

#include "analysis/job_concurrency.h"
#include "profile/scan.h"

#define JOB_CPU_LIMIT (UINT32_C(1) << 20)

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

/* A slice is split between the two nearest counts, which keeps the average exact. */
static struct error *read_job_histogram(struct concurrency *concurrency,
                                        const struct profile *profile) {
    CLEANUP(vector_deinit) job_slice_vector slices = {0};
    TRY(job_concurrency_read(profile, &slices));
    VECTOR_FOR_EACH (slice, &slices) {
        uint64_t length_ns = slice->recorded_ns;
        if (!length_ns)
            continue;
        uint32_t working = (uint32_t)MIN(slice->working_ns / length_ns, JOB_CPU_LIMIT);
        uint32_t ready =
            (uint32_t)MIN((slice->ready_ns + length_ns / 2) / length_ns, JOB_CPU_LIMIT);
        uint64_t higher_ns = slice->working_ns % length_ns;
        add_span(concurrency, working, ready, length_ns - higher_ns);
        if (higher_ns)
            add_span(concurrency, working + 1, ready, higher_ns);
    }
    return NULL;
}

static struct error *read_histogram(struct concurrency *concurrency,
                                    const struct profile *profile) {
    if (profile->result->parts.count > 2)
        return read_job_histogram(concurrency, profile);
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(profile, SERIES_CONCURRENCY,
                                         SCAN_COLUMN(SAMPLE_VALUE) | SCAN_COLUMN(SAMPLE_COUNT));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            struct sample row = scan_row(&scan, i);
            if (row.weight_ns)
                add_span(concurrency, MIN(row.value, CPU_UNKNOWN), row.count, row.weight_ns);
        }
    }
    return NULL;
}

static struct error *read_states(struct concurrency *concurrency, const struct profile *profile) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(profile, SERIES_STATES, SCAN_COLUMN(SAMPLE_VALUE));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t state = scan.columns[SAMPLE_VALUE][i];
            if (state < STATE_COUNT)
                concurrency->state_ns[state] += scan.columns[SAMPLE_WEIGHT][i];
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
    concurrency->cpu_count =
        (uint32_t)MIN(MAX(cpu_count, 1), result->parts.count > 2 ? JOB_CPU_LIMIT : CPU_UNKNOWN);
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
