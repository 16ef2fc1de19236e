#include "profile/scan.h"

#include "base/clock.h"
#include "store/column_cache.h"
#include "store/sample_block.h"

#include <string.h>

#define RUN 64 /* compilers vectorize loops of a fixed length */

#define BY_THREAD SCAN_COLUMN(SAMPLE_THREAD)
#define BY_TIME SCAN_COLUMN(SAMPLE_TIME)
#define BY_TASK (SCAN_COLUMN(SAMPLE_TASK) | SCAN_COLUMN(SAMPLE_FRAME))
#define BY_PLACE (BY_THREAD | BY_TASK | SCAN_COLUMN(SAMPLE_STACK) | SCAN_COLUMN(SAMPLE_REGION))

static const struct {
    unsigned filtered; /* the columns that it has, of those that filters judge */
    bool of_spans, counts_beginnings, of_waits;
} series_traits[SERIES_COUNT] = {
    [SERIES_SAMPLES] = {SCAN_ALL_COLUMNS},
    [SERIES_WAITS] = {SCAN_ALL_COLUMNS & ~SCAN_COLUMN(SAMPLE_CPU), true, true, true},
    [SERIES_STATES] = {BY_TIME | BY_THREAD, true},
    [SERIES_CONCURRENCY] = {BY_TIME, true},
    [SERIES_REGIONS] = {BY_TIME | BY_PLACE, true, true},
    [SERIES_BLOCKED] = {BY_PLACE | SCAN_COLUMN(SAMPLE_OBJECT), .of_waits = true},
    [SERIES_HELD] = {BY_THREAD | SCAN_COLUMN(SAMPLE_OBJECT)},
    [SERIES_MPI_CALLS] = {BY_TIME | BY_THREAD | SCAN_COLUMN(SAMPLE_STACK) |
                              SCAN_COLUMN(SAMPLE_OBJECT),
                          .of_waits = true},
    [SERIES_MPI_MESSAGES] = {BY_TIME | BY_THREAD},
    [SERIES_MPI_SIZES] = {BY_TIME | BY_THREAD | SCAN_COLUMN(SAMPLE_OBJECT)},
    [SERIES_MPI_STANDING] = {BY_THREAD},
    [SERIES_CALLS] = {BY_TIME | BY_THREAD | SCAN_COLUMN(SAMPLE_STACK)},
    [SERIES_EVENTS] = {BY_TIME | BY_PLACE | SCAN_COLUMN(SAMPLE_CPU)},
    [SERIES_ALLOCATED] = {BY_TIME | BY_PLACE, .of_waits = true},
    [SERIES_AT_PEAK] = {BY_TIME | BY_PLACE, .of_waits = true},
    [SERIES_AT_EXIT] = {BY_TIME | BY_PLACE, .of_waits = true},
    [SERIES_FOOTPRINT] = {BY_TIME | BY_THREAD},
    [SERIES_IO] = {BY_TIME | BY_PLACE | SCAN_COLUMN(SAMPLE_OBJECT), .of_waits = true},

    [SERIES_SCHEDULE] = {BY_TIME | BY_THREAD},
    [SERIES_SIGHTINGS] = {BY_TIME | BY_THREAD | SCAN_COLUMN(SAMPLE_STACK), .of_waits = true},
};

static struct scan begin(const struct profile *profile, const block_vector *blocks,
                         enum series series, unsigned wanted) {
    struct scan scan = {
        .profile = profile,
        .blocks = blocks,
        .series = series,
        .wanted = wanted,
        .filtered = series_traits[series].filtered,
        .next_block = 1,
        .progress = progress_begin("Reading samples"),
    };
    VECTOR_FOR_EACH (block, blocks)
        scan.capacity = MAX(scan.capacity, block->count);
    scan.keep = memory_allocate(scan.capacity, sizeof(bool));
    scan.kept = memory_resize(NULL, scan.capacity, sizeof(uint32_t));
    return scan;
}

struct scan scan_begin_series(const struct profile *profile, enum series series, unsigned wanted) {
    return begin(profile, &profile->result->blocks, series, wanted | SCAN_COLUMN(SAMPLE_WEIGHT));
}

struct scan scan_begin_measure(const struct profile *profile, const struct measure *measure,
                               unsigned wanted) {
    struct scan scan = scan_begin_series(profile, measure->series, wanted);
    scan.needs = measure->needs;
    scan.event = measure->event;
    return scan;
}

struct scan scan_begin(const struct profile *profile, unsigned wanted) {
    return scan_begin_measure(profile,
                              &(struct measure){.series = profile->series,
                                                .needs = profile->needs,
                                                .event = profile->event},
                              wanted);
}

struct scan scan_begin_unfiltered(const struct profile *profile, enum series series,
                                  unsigned wanted) {
    struct scan scan = scan_begin_series(profile, series, wanted);
    scan.filtered = 0;
    return scan;
}

struct scan scan_begin_runs(const struct profile *profile, unsigned wanted) {
    struct scan scan = begin(profile, &profile->result->run_blocks, SERIES_SAMPLES, wanted);
    scan.filtered = BY_TIME | BY_THREAD | BY_TASK;
    return scan;
}

void scan_end(struct scan *scan) {
    progress_end(&scan->progress);
    for (size_t column = 0; column < SAMPLE_COLUMN_COUNT; column++)
        free(scan->own[column]);
    free(scan->kept);
    free(scan->keep);
}

bool scan_is_done(const struct scan *scan) {
    return scan->next_block >= scan->blocks->count;
}

static struct error *decode(struct scan *scan, const struct result_block *block,
                            enum sample_column column) {
    if (!scan->own[column])
        scan->own[column] = memory_allocate(scan->capacity, sizeof(uint32_t));
    bool gets_changed = column == SAMPLE_CPU || series_traits[scan->series].of_spans;
    enum sample_column stored =
        column == SAMPLE_WEIGHT && scan->profile->weighs_counts ? SAMPLE_COUNT : column;
    scan->columns[column] =
        gets_changed ? NULL : column_cache_find(scan->profile->result, block, stored);
    if (scan->columns[column])
        return NULL;
    uint32_t *values = scan->own[column];
    scan->columns[column] = values;
    TRY(sample_block_read(scan->profile->result, block, stored, values));
    bool has_cpus = series_traits[scan->series].filtered & SCAN_COLUMN(SAMPLE_CPU);
    if (column == SAMPLE_CPU)
        for (size_t i = 0; i < block->count; i++)
            values[i] = has_cpus ? MIN(values[i], CPU_UNKNOWN) : CPU_UNKNOWN;
    return NULL;
}

/* The times, weights and wanted counts are decoded. */
static void cut_spans(struct scan *scan, const struct result_block *block, uint64_t from_ns,
                      uint64_t to_ns) {
    uint32_t *times_us = scan->own[SAMPLE_TIME], *weights_ns = scan->own[SAMPLE_WEIGHT];
    bool recounts =
        series_traits[scan->series].counts_beginnings && scan->wanted & SCAN_COLUMN(SAMPLE_COUNT);
    for (size_t i = 0; i < block->count; i++) {
        uint64_t begin_ns = block->begin_ns + times_us[i] * NS_PER_US;
        uint64_t end_ns = MIN(begin_ns + weights_ns[i], to_ns);
        if (begin_ns < from_ns && end_ns > from_ns) {
            begin_ns = from_ns;
            times_us[i] = (uint32_t)((from_ns - block->begin_ns + NS_PER_US - 1) / NS_PER_US);
            if (recounts)
                scan->own[SAMPLE_COUNT][i] = 0;
        }
        scan->keep[i] &= begin_ns >= from_ns && begin_ns < to_ns;
        weights_ns[i] = (uint32_t)(end_ns - MIN(begin_ns, end_ns));
    }
}

static struct error *keep_by_time(struct scan *scan, const struct result_block *block,
                                  uint64_t from_ns, uint64_t to_ns) {
    if (!(scan->wanted & BY_TIME))
        TRY(decode(scan, block, SAMPLE_TIME));
    if (series_traits[scan->series].of_spans) {
        cut_spans(scan, block, from_ns, to_ns);
        return NULL;
    }
    for (size_t i = 0; i < block->count; i++) {
        uint64_t time_ns = block->begin_ns + scan->columns[SAMPLE_TIME][i] * NS_PER_US;
        scan->keep[i] &= time_ns >= from_ns && time_ns < to_ns;
    }
    return NULL;
}

static void drop_unkept(struct scan *scan, size_t count) {
    const bool *keep = scan->keep;
    uint32_t *kept = scan->kept;
    size_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        kept[kept_count] = i;
        kept_count += keep[i];
    }
    scan->count = kept_count;
    for (size_t column = 0; kept_count < count && column < SAMPLE_COLUMN_COUNT; column++) {
        if (!(scan->wanted & SCAN_COLUMN(column)))
            continue;
        const uint32_t *all = scan->columns[column];
        uint32_t *values = scan->own[column];
        for (size_t i = 0; i < kept_count; i++)
            values[i] = all[kept[i]];
        scan->columns[column] = values;
    }
}

static uint64_t sum_of(const uint32_t *values, size_t count) {
    uint64_t sum = 0;
    size_t done = 0;
    for (; done + RUN <= count; done += RUN)
        for (size_t i = 0; i < RUN; i++)
            sum += values[done + i];
    for (; done < count; done++)
        sum += values[done];
    return sum;
}

static const bool *passes_of(const struct scan *scan, enum sample_column column) {
    const struct profile *profile = scan->profile;
    if (!(scan->filtered & SCAN_COLUMN(column)) || !profile->passes[column])
        return NULL;
    return column == SAMPLE_STACK && series_traits[scan->series].of_waits && profile->wait_passes
               ? profile->wait_passes
               : profile->passes[column];
}

/* Sets `filtered` if any row may have been refused. */
static struct error *keep_by_columns(struct scan *scan, const struct result_block *block,
                                     bool *filtered) {
    for (enum sample_column column = 0; column < SAMPLE_COLUMN_COUNT; column++) {
        const bool *passes = passes_of(scan, column);
        bool needed = scan->needs && column == scan->needs;
        if (passes || needed || scan->wanted & SCAN_COLUMN(column))
            TRY(decode(scan, block, column));
        *filtered |= passes || needed;
        const uint32_t *values = scan->columns[column];
        bool *keep = scan->keep;
        for (size_t i = 0, count = passes ? block->count : 0; i < count; i++)
            keep[i] &= passes[values[i]];
        for (size_t i = 0, count = needed ? block->count : 0; i < count; i++)
            keep[i] &= scan->event ? values[i] == scan->event - 1 : values[i] != 0;
    }
    return NULL;
}

/* A sample of weight W adds W * W to the variance of any sum that it is in. */
static void weigh_variances(struct scan *scan, uint64_t unit_ns) {
    const uint32_t *weights_ns = scan->columns[SAMPLE_WEIGHT];
    uint32_t *variances = scan->own[SAMPLE_WEIGHT];
    for (size_t i = 0; i < scan->count; i++) {
        uint64_t square = weights_ns[i] * MIN((uint64_t)weights_ns[i], unit_ns);
        variances[i] = (uint32_t)(square / unit_ns + (square % unit_ns != 0));
    }
    scan->columns[SAMPLE_WEIGHT] = variances;
}

struct error *scan_next(struct scan *scan) {
    const struct selection *selection = scan->profile->selection;
    progress_update(&scan->progress, scan->next_block, scan->blocks->count);
    const struct result_block *block = &scan->blocks->items[scan->next_block++];
    bool by_time = scan->filtered & BY_TIME;
    uint64_t from_ns = by_time ? selection->from_ns : 0;
    uint64_t to_ns = by_time && selection->to_ns ? selection->to_ns : UINT64_MAX;
    uint64_t end_ns = block->end_ns + (series_traits[scan->series].of_spans ? UINT32_MAX : 0);
    scan->count = 0;
    if (block->series != scan->series || end_ns < from_ns || block->begin_ns >= to_ns ||
        (scan->needs && !scan->event && !block->columns[scan->needs]))
        return NULL;

    memset(scan->keep, true, block->count);
    bool filtered = false;
    TRY(keep_by_columns(scan, block, &filtered));
    if (block->begin_ns < from_ns || end_ns >= to_ns) {
        filtered = true;
        TRY(keep_by_time(scan, block, from_ns, to_ns));
    }
    scan->count = block->count;
    if (filtered)
        drop_unkept(scan, block->count);
    bool of_runs = scan->blocks == &scan->profile->result->run_blocks;
    if (selection->variance_unit_ns && scan->series == SERIES_SAMPLES && !of_runs)
        weigh_variances(scan, selection->variance_unit_ns);
    if (!of_runs)
        scan->total_ns += sum_of(scan->columns[SAMPLE_WEIGHT], scan->count);
    return NULL;
}

struct sample scan_row(const struct scan *scan, size_t index) {
    struct sample row = {0};
    if (scan->wanted & BY_TIME)
        row.time_ns = scan_time_ns(scan, index);
    for (enum sample_column column = SAMPLE_WEIGHT; column < SAMPLE_COLUMN_COUNT; column++)
        if (scan->wanted & SCAN_COLUMN(column))
            sample_set(&row, column, scan->columns[column][index]);
    return row;
}
