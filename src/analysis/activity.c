#include "analysis/activity.h"

#include "profile/scan.h"
#include "store/own_code.h"

/* The program's own innermost function, or the function of MPI that it was calling. */
static uint32_t function_of(const struct profile *profile, uint32_t stack) {
    const struct result *result = profile->result;
    struct own_frame own = profile_own_frame(profile, stack);
    uint32_t chosen = result->sites.items[own.site].function;
    for (; stack && result->stacks.items[stack].location != own.location;
         stack = result->stacks.items[stack].parent) {
        uint32_t function = result->sites.items[result_stack_owner_site(result, stack)].function;
        if (own_code_is_mpi(result->modules.items[result->functions.items[function].module].name))
            chosen = function;
    }
    return chosen;
}

static int compare_spans(const void *left, const void *right) {
    return COMPARE(((const struct activity_span *)left)->end_ns,
                   ((const struct activity_span *)right)->end_ns);
}

/* A sample stands for the time around it. A thread that lost its CPU in between was still there. */
static void add_sample(struct activity_lane *lane, uint64_t time_ns, uint32_t weight_ns,
                       uint32_t function) {
    struct activity_span span = {time_ns - MIN(time_ns, weight_ns / 2), time_ns + weight_ns / 2,
                                 function};
    if (lane->spans.count && vector_last(&lane->spans)->function == function &&
        vector_last(&lane->spans)->end_ns <= span.end_ns)
        vector_last(&lane->spans)->end_ns = span.end_ns;
    else
        vector_push(&lane->spans, span);
}

struct error *activity_init(struct activity *activity, const struct profile *profile) {
    const struct result *result = profile->result;
    *activity = (struct activity){0};
    vector_resize(&activity->lanes, result->threads.count);
    AUTO_FREE uint32_t *functions = memory_allocate(result->stacks.count, sizeof *functions);
    CLEANUP(scan_end)
    struct scan scan = scan_begin_unfiltered(profile, SERIES_SAMPLES,
                                             SCAN_COLUMN(SAMPLE_TIME) | SCAN_COLUMN(SAMPLE_THREAD) |
                                                 SCAN_COLUMN(SAMPLE_STACK));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t thread = scan.columns[SAMPLE_THREAD][i], stack = scan.columns[SAMPLE_STACK][i];
            if (!result->threads.items[thread].last_trace_block)
                continue;
            if (!functions[stack])
                functions[stack] = function_of(profile, stack);
            add_sample(&activity->lanes.items[thread], scan_time_ns(&scan, i),
                       scan.columns[SAMPLE_WEIGHT][i], functions[stack]);
        }
    }
    VECTOR_FOR_EACH (lane, &activity->lanes) {
        vector_sort(&lane->spans, compare_spans);
        for (size_t i = 1; i < lane->spans.count; i++)
            lane->spans.items[i].begin_ns =
                MAX(lane->spans.items[i].begin_ns, lane->spans.items[i - 1].end_ns);
    }
    return NULL;
}

void activity_deinit(struct activity *activity) {
    VECTOR_FOR_EACH (lane, &activity->lanes)
        vector_deinit(&lane->spans);
    vector_deinit(&activity->lanes);
}

/* Questions come roughly in the order of time, so the search starts where the last one ended. */
size_t activity_find(struct activity *activity, uint32_t thread, uint64_t begin_ns, uint64_t end_ns,
                     const struct activity_span **spans) {
    struct activity_lane *lane = &activity->lanes.items[thread];
    const struct activity_span *all = lane->spans.items;
    size_t first = lane->last_found, count = 0;
    while (first && all[first - 1].end_ns > begin_ns)
        first--;
    while (first < lane->spans.count && all[first].end_ns <= begin_ns)
        first++;
    while (first + count < lane->spans.count && all[first + count].begin_ns < end_ns)
        count++;
    lane->last_found = first;
    *spans = count ? &all[first] : NULL;
    return count;
}
