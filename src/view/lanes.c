#include "view/lanes.h"

#include "profile/scan.h"

static uint32_t grain_of(const struct lanes *lanes, const struct lane_span *span) {
    return (uint32_t)((span->begin_ns - lanes->range.begin_ns) / lanes->grain_ns);
}

static void merge(struct lane_span *into, const struct lane_span *span) {
    into->begin_ns = MIN(into->begin_ns, span->begin_ns);
    into->end_ns = MAX(into->end_ns, span->end_ns);
    into->count += span->count;
    if (span->longest_ns > into->longest_ns) {
        into->longest_ns = span->longest_ns;
        into->subject = span->subject;
    }
}

static void place(struct lanes *lanes, struct lane_span span) {
    uint32_t fresh = (uint32_t)lanes->spans.count + 1, found = fresh;
    if (span.longest_ns < lanes->grain_ns)
        found = map_intern(&lanes->grains, map_pair(span.lane, grain_of(lanes, &span)), fresh);
    if (found == fresh)
        vector_push(&lanes->spans, span);
    else
        merge(&lanes->spans.items[found - 1], &span);
}

/* `span` has its subject, times and count. */
static void add(struct lanes *lanes, uint32_t thread, enum lane_kind kind, uint32_t level,
                struct lane_span span) {
    if (!lanes->tracks[thread] || span.begin_ns >= lanes->range.end_ns ||
        span.end_ns <= lanes->range.begin_ns)
        return;
    if (level >= LANE_LEVEL_LIMIT) {
        lanes->has_deeper_spans = true;
        return;
    }
    span.lane = lane_number(lanes->tracks[thread] - 1, kind, level);
    span.longest_ns = span.end_ns - span.begin_ns;
    span.begin_ns = MAX(span.begin_ns, lanes->range.begin_ns);
    span.end_ns = MIN(span.end_ns, lanes->range.end_ns);
    place(lanes, span);
}

/* A region's row has the region around it as its object. */
static struct error *add_series(struct lanes *lanes, const struct profile *profile,
                                enum lane_kind kind) {
    bool of_regions = kind == LANE_REGIONS;
    AUTO_FREE uint32_t *levels = memory_allocate(profile->result->objects.count, sizeof *levels);
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(
        profile, of_regions ? SERIES_REGIONS : SERIES_WAITS,
        SCAN_COLUMN(SAMPLE_TIME) | SCAN_COLUMN(SAMPLE_THREAD) | SCAN_COLUMN(SAMPLE_OBJECT) |
            SCAN_COLUMN(SAMPLE_COUNT) | (of_regions ? SCAN_COLUMN(SAMPLE_REGION) : 0));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        const uint32_t *const *columns = scan.columns;
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t object = columns[SAMPLE_OBJECT][i];
            uint32_t subject = of_regions ? columns[SAMPLE_REGION][i] : object;
            if (of_regions)
                levels[subject] = object ? MIN(levels[object] + 1, LANE_LEVEL_LIMIT - 1) : 0;
            uint64_t begin_ns = scan_time_ns(&scan, i);
            add(lanes, columns[SAMPLE_THREAD][i], kind, levels[subject],
                (struct lane_span){0, subject, begin_ns, begin_ns + columns[SAMPLE_WEIGHT][i],
                                   .count = columns[SAMPLE_COUNT][i]});
        }
    }
    return NULL;
}

/* A run of any length may reach into the range, so all that begin before its end are read. */
static struct error *add_runs(struct lanes *lanes, const struct result *result) {
    AUTO_FREE uint32_t *depths = memory_allocate(result->tasks.count, sizeof *depths);
    for (size_t task = 1; task < result->tasks.count; task++)
        depths[task] = depths[result->tasks.items[task].parent] + 1;
    struct selection selection = {.to_ns = lanes->range.end_ns};
    struct profile unfiltered = {result, &selection};
    CLEANUP(scan_end)
    struct scan scan = scan_begin_runs(
        &unfiltered, SCAN_COLUMN(SAMPLE_TIME) | SCAN_COLUMN(SAMPLE_THREAD) |
                         SCAN_COLUMN(SAMPLE_TASK) | SCAN_COLUMN(SAMPLE_FRAME) |
                         SCAN_COLUMN(RUN_DURATION_LOW) | SCAN_COLUMN(RUN_DURATION_HIGH));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t task = scan.columns[SAMPLE_TASK][i];
            uint64_t begin_ns = scan_time_ns(&scan, i);
            uint64_t duration_ns = (uint64_t)scan.columns[RUN_DURATION_HIGH][i] << 32 |
                                   scan.columns[RUN_DURATION_LOW][i];
            add(lanes, scan.columns[SAMPLE_THREAD][i], task ? LANE_TASKS : LANE_FRAMES,
                task ? depths[task] - 1 : 0,
                (struct lane_span){0, task ? task : scan.columns[SAMPLE_FRAME][i], begin_ns,
                                   begin_ns + duration_ns, .count = 1});
        }
    }
    return NULL;
}

static int compare_spans(const void *left, const void *right) {
    const struct lane_span *first = left, *second = right;
    int order = COMPARE(first->lane, second->lane);
    return order ? order : COMPARE(first->begin_ns, second->begin_ns);
}

/* A long wait is stored in pieces, of which only the first counts. */
static void join_pieces(struct lanes *lanes) {
    size_t kept = 0;
    VECTOR_FOR_EACH (span, &lanes->spans) {
        struct lane_span *last = kept ? &lanes->spans.items[kept - 1] : NULL;
        if (last && !span->count && last->lane == span->lane && last->subject == span->subject &&
            span->begin_ns <= last->end_ns + NS_PER_US)
            merge(last, span);
        else
            lanes->spans.items[kept++] = *span;
    }
    lanes->spans.count = kept;
}

struct error *lanes_gather(struct lanes *lanes, const struct result *result) {
    struct selection selection = {.from_ns = lanes->range.begin_ns, .to_ns = lanes->range.end_ns};
    struct profile in_range = {result, &selection};
    TRY(add_series(lanes, &in_range, LANE_WAITS));
    TRY(add_series(lanes, &in_range, LANE_REGIONS));
    TRY(add_runs(lanes, result));
    vector_sort(&lanes->spans, compare_spans);
    join_pieces(lanes);
    return NULL;
}

void lanes_coarsen(struct lanes *lanes) {
    size_t count = lanes->spans.count;
    lanes->grain_ns *= 2;
    lanes->spans.count = 0;
    map_deinit(&lanes->grains);
    for (size_t i = 0; i < count; i++) {
        struct lane_span span = lanes->spans.items[i];
        span.longest_ns = MIN(span.longest_ns, span.end_ns - span.begin_ns);
        place(lanes, span);
    }
}

void lanes_deinit(struct lanes *lanes) {
    vector_deinit(&lanes->spans);
    map_deinit(&lanes->grains);
}
