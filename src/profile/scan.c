#include "profile/scan.h"

#include "base/clock.h"
#include "store/sample_block.h"

#include <string.h>

static struct scan begin(const struct profile *profile, const block_vector *blocks,
                         unsigned wanted) {
    struct scan scan = {
        .profile = profile,
        .blocks = blocks,
        .wanted = wanted,
        .next_block = 1,
        .progress = progress_begin("Reading samples"),
    };
    VECTOR_FOR_EACH (block, blocks)
        scan.capacity = MAX(scan.capacity, block->count);
    scan.keep = memory_allocate(scan.capacity, sizeof(bool));
    return scan;
}

struct scan scan_begin(const struct profile *profile, unsigned wanted) {
    return begin(profile, &profile->result->blocks, wanted | SCAN_COLUMN(SAMPLE_WEIGHT));
}

struct scan scan_begin_runs(const struct profile *profile, unsigned wanted) {
    return begin(profile, &profile->result->run_blocks, wanted);
}

void scan_end(struct scan *scan) {
    progress_end(&scan->progress);
    for (size_t column = 0; column < SAMPLE_COLUMN_COUNT; column++)
        free(scan->columns[column]);
    free(scan->keep);
}

bool scan_is_done(const struct scan *scan) {
    return scan->next_block >= scan->blocks->count;
}

static struct error *decode(struct scan *scan, const struct result_block *block,
                            enum sample_column column) {
    if (!scan->columns[column])
        scan->columns[column] = memory_allocate(scan->capacity, sizeof(uint32_t));
    uint32_t *values = scan->columns[column];
    TRY(sample_block_read(scan->profile->result, block, column, values));
    if (column == SAMPLE_CPU)
        for (size_t i = 0; i < block->count; i++)
            values[i] = MIN(values[i], CPU_UNKNOWN);
    return NULL;
}

static struct error *keep_by_time(struct scan *scan, const struct result_block *block,
                                  uint64_t from_ns, uint64_t to_ns) {
    TRY(decode(scan, block, SAMPLE_TIME));
    for (size_t i = 0; i < block->count; i++) {
        uint64_t time_ns = block->begin_ns + scan->columns[SAMPLE_TIME][i] * NS_PER_US;
        scan->keep[i] &= time_ns >= from_ns && time_ns < to_ns;
    }
    return NULL;
}

static void drop_unkept(struct scan *scan, size_t count) {
    for (size_t column = 0; column < SAMPLE_COLUMN_COUNT; column++) {
        if (!(scan->wanted & SCAN_COLUMN(column)))
            continue;
        uint32_t *values = scan->columns[column];
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            values[kept] = values[i];
            kept += scan->keep[i];
        }
        scan->count = kept;
    }
}

struct error *scan_next(struct scan *scan) {
    const struct profile *profile = scan->profile;
    progress_update(&scan->progress, scan->next_block, scan->blocks->count);
    const struct result_block *block = &scan->blocks->items[scan->next_block++];
    bool of_runs = scan->blocks == &profile->result->run_blocks;
    uint64_t from_ns = profile->selection->from_ns;
    uint64_t to_ns = profile->selection->to_ns ? profile->selection->to_ns : UINT64_MAX;
    scan->count = 0;
    if ((!of_runs && block->series != profile->series) || block->end_ns < from_ns ||
        block->begin_ns >= to_ns)
        return NULL;

    memset(scan->keep, true, block->count);
    bool filtered = block->begin_ns < from_ns || block->end_ns >= to_ns;
    if (filtered)
        TRY(keep_by_time(scan, block, from_ns, to_ns));
    for (enum sample_column column = 0; column < SAMPLE_COLUMN_COUNT; column++) {
        bool applies = !of_runs || (column != SAMPLE_STACK && column != SAMPLE_CPU);
        const bool *passes = applies ? profile->passes[column] : NULL;
        if (passes || scan->wanted & SCAN_COLUMN(column))
            TRY(decode(scan, block, column));
        if (!passes)
            continue;
        filtered = true;
        for (size_t i = 0; i < block->count; i++)
            scan->keep[i] &= passes[scan->columns[column][i]];
    }
    scan->count = block->count;
    if (filtered)
        drop_unkept(scan, block->count);
    uint64_t block_ns = 0;
    for (size_t i = 0; !of_runs && i < scan->count; i++)
        block_ns += scan->columns[SAMPLE_WEIGHT][i];
    scan->total_ns += block_ns;
    return NULL;
}
